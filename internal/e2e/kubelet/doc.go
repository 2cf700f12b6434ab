// Package kubelet runs the Kubernetes examples under a real kubelet. Its tests need the build tag
// "kubelet", root, qemu-system-x86_64 and, the first time, mmdebstrap, micromamba and their mirrors.
// The variable KUBELET names a kubelet to use instead of conda-forge's.
//
// A node is an emulated machine with no network card. The kubelet, containerd and cloud-init run only
// there, since they change sysctls, cgroups and firewall rules. There is no API server: pods are static.
package kubelet
