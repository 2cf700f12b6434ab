#!/bin/sh
# Runs mdatagen. It names the tests' package after its folder, so it gets one called "readiness".
set -eu
repo=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/readiness"
cd "$scratch/readiness"
cp "$repo/go.mod" "$repo/go.sum" "$repo/doc.go" "$repo/metadata.yaml" .
"$repo/bin/tools/mdatagen" metadata.yaml

rm -rf "$repo"/generated_*.go "$repo/internal/metadata" "$repo/internal/metadatatest"
cp generated_*.go "$repo/"
cp -R internal/. "$repo/internal/"
cp documentation.md "$repo/docs/metrics.md"
