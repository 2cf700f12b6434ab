#!/usr/bin/env bash
# Writes dist/: an archive for each Linux architecture, and their checksums. Run it as "make dist".
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ! ${VERSION:-} =~ ^[A-Za-z0-9][A-Za-z0-9._+-]*$ ]]; then
  echo "VERSION is '${VERSION:-}', which cannot be part of a file name: try make dist VERSION=v1.2.3" >&2
  exit 1
fi

# dist/ is replaced only once all of it is built.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/dist"

for arch in ${ARCHITECTURES:-amd64 arm64}; do
  name=readiness_${VERSION}_linux_$arch
  mkdir -p "$work/$name/examples"
  cp LICENSE README.md "$work/$name/"
  cp examples/collector.yaml "$work/$name/examples/"
  CGO_ENABLED=0 GOOS=linux GOARCH=$arch \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o "$work/$name/" ./cmd/...
  # Unpacked by root, the files must not come out with the builder's owner or umask.
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX -czf "$work/dist/$name.tar.gz" "$name"
done

(cd "$work/dist" && sha256sum -- *.tar.gz > SHA256SUMS)
rm -rf dist
mv "$work/dist" dist
cat dist/SHA256SUMS
