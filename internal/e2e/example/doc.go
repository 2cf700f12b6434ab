// Package example reads the files under examples/, so that tests run those and not copies.
package example
