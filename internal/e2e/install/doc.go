// Package install tests each way to get the product, on a fresh clone of the last commit. Its tests need
// the build tag "install", git, make, a Go module proxy, and root or user namespaces.
package install
