// Package browser tests /statusz in headless Chromium, against real collectors. The tests have the
// build tag "browser", and find Chromium on PATH or in the variable CHROMIUM.
package browser
