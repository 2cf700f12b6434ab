// Package extension holds the readiness extension's configuration and lifecycle, and the API through
// which other components read its verdict and add to it. Those begin at Find.
package extension
