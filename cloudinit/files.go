package cloudinit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	runFolder      = "run/cloud-init"
	stateFolder    = "var/lib/cloud"
	dataFolder     = stateFolder + "/data"
	instanceFolder = stateFolder + "/instance"
	configFolder   = "etc/cloud"

	// The files behind these two links survive a reboot. Only the links show
	// that they belong to this boot.
	statusLink = runFolder + "/status.json"
	resultLink = runFolder + "/result.json"

	generatorEnabled  = runFolder + "/enabled"
	generatorDisabled = runFolder + "/disabled"
	disabledFile      = configFolder + "/cloud-init.disabled"
	bootFinished      = instanceFolder + "/boot-finished"

	enabledArgument  = "cloud-init=enabled"
	disabledArgument = "cloud-init=disabled"
)

// files is all that the rules need to know of the file system. Two values are
// deeply equal if nothing of interest has changed.
type files struct {
	// status and result are nil if absent or unreadable.
	status, result *record
	statusWritten  time.Time

	// unmounted and unreadable each hold a cause, or are empty.
	unmounted, unreadable string

	disabledByFile, disabledByKernel, disabledByGenerator bool
	enabledByKernel, enabledByGenerator                   bool

	systemdHost       bool
	lacksBootFinished bool
	noTrace           bool
	// podsOwnRoot means that the root is a pod's, not the node's.
	podsOwnRoot bool
}

func readFiles(root hostRoot) files {
	if runtime.GOOS != "linux" && root == "/" {
		return files{noTrace: true}
	}
	if _, err := root.stat("run"); runtime.GOOS == "linux" && errors.Is(err, fs.ErrNotExist) {
		return files{unmounted: fmt.Sprintf("%s does not exist: %s", root.display("run"), mountCure)}
	}

	// The order matters. Read after the status, a switch that user data has just
	// set could pass for one that kept cloud-init from starting. And cloud-init
	// writes the result last, so a status read after it is the final one.
	found := readSwitches(root)
	var resultErr, statusErr error
	found.result, _, resultErr = readRecord(root, resultLink)
	found.status, found.statusWritten, statusErr = readRecord(root, statusLink)

	switch {
	case statusErr != nil:
		found.unreadable = statusErr.Error()
	case resultErr != nil:
		found.unreadable = resultErr.Error()
	case found.result != nil:
		_, err := root.stat(bootFinished)
		found.lacksBootFinished = errors.Is(err, fs.ErrNotExist) && root.hasFolder(instanceFolder)
	case found.status == nil:
		found.noTrace = !slices.ContainsFunc([]string{runFolder, configFolder, stateFolder}, root.holdsFile)
		found.podsOwnRoot = found.noTrace && root == "/" && inPod(root)
	}
	return found
}

const mountCure = "mount the host's /" + runFolder + " and /" + dataFolder + " under one folder, and name it in root_path (readyctl: --root)"

func readRecord(root hostRoot, name string) (*record, time.Time, error) {
	data, written, err := root.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, time.Time{}, nil
	}
	if err != nil {
		return nil, time.Time{}, err
	}
	parsed, err := parseRecord(data)
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("%s: %w (see /var/log/cloud-init.log on the host)", root.display(name), err)
	}
	return parsed, written, nil
}

func readSwitches(root hostRoot) files {
	arguments := kernelArguments(root)
	found := files{
		disabledByFile:      root.has(disabledFile),
		disabledByKernel:    slices.Contains(arguments, disabledArgument),
		disabledByGenerator: root.has(generatorDisabled),
		enabledByKernel:     slices.Contains(arguments, enabledArgument),
		enabledByGenerator:  root.has(generatorEnabled),
	}
	// A pod seldom mounts /run/systemd, but only systemd runs the generator.
	found.systemdHost = found.enabledByGenerator || found.disabledByGenerator || root.hasFolder("run/systemd/system")
	return found
}

func kernelArguments(root hostRoot) []string {
	if root.has("run/systemd/container") {
		// The host is itself a container: the kernel's arguments are another
		// machine's, and cloud-init goes by those of PID 1.
		data, _, _ := root.read("proc/1/cmdline")
		return strings.Fields(strings.ReplaceAll(string(data), "\x00", " "))
	}
	data, _, err := root.read("proc/cmdline")
	if err != nil {
		// A pod shares the node's kernel. Without /proc there are no arguments to go by.
		data, _ = os.ReadFile("/proc/cmdline")
	}
	return strings.Fields(string(data))
}

func inPod(root hostRoot) bool {
	// A standalone kubelet sets no variable, but it still writes the hosts file.
	hosts, _, _ := root.read("etc/hosts")
	return os.Getenv("KUBERNETES_SERVICE_HOST") != "" || bytes.HasPrefix(hosts, []byte("# Kubernetes-managed"))
}
