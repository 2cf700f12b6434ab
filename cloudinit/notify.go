package cloudinit

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// watchedFiles are the files whose change can change a verdict. Their folders
// are watched, not they: each is replaced by a rename.
var watchedFiles = []string{
	statusLink, resultLink, generatorEnabled, generatorDisabled, disabledFile,
	dataFolder + "/status.json", dataFolder + "/result.json",
}

// notifier signals changes to watchedFiles. It is only an accelerator: where a
// watch cannot be had, it stays silent and the poll does the work.
type notifier struct {
	root hostRoot
	// touched holds at most one signal, so a burst of changes costs one look.
	touched chan struct{}
	// source is nil if the system has no watches to spare.
	source    *fsnotify.Watcher
	forwarder sync.WaitGroup
}

func newNotifier(root hostRoot) *notifier {
	n := &notifier{root: root, touched: make(chan struct{}, 1)}
	if source, err := fsnotify.NewWatcher(); err == nil {
		n.source = source
		n.forwarder.Go(n.forward)
	}
	return n
}

func (n *notifier) close() {
	if n.source != nil {
		_ = n.source.Close() // Nothing was written, so nothing can be lost.
		n.forwarder.Wait()
	}
}

// arm moves the watches to the folders that exist now. Called before each
// read, it leaves no gap in which a change could be missed.
func (n *notifier) arm() {
	if n.source == nil {
		return
	}
	// A folder made while its parent's watch was being added sends no event,
	// hence the repeat. The bound is for folders that never stop changing.
	var armed []string
	for range 5 {
		folders := n.nearestFolders()
		if slices.Equal(folders, armed) {
			break
		}
		for _, folder := range folders {
			_ = n.source.Add(folder) // The poll covers a folder that is denied or gone.
		}
		armed = folders
	}
	for _, folder := range n.source.WatchList() {
		if !slices.Contains(armed, folder) {
			_ = n.source.Remove(folder) // It fails only if the watch is gone already.
		}
	}
}

// nearestFolders returns each folder of interest, or its nearest ancestor that exists.
func (n *notifier) nearestFolders() []string {
	var folders []string
	for _, name := range []string{runFolder, dataFolder, configFolder} {
		for name != "." && !n.root.hasFolder(name) {
			name = path.Dir(name)
		}
		if resolved, err := n.root.resolve(name); err == nil {
			folders = append(folders, resolved)
		}
	}
	return folders
}

func (n *notifier) forward() {
	for {
		select {
		case event, open := <-n.source.Events:
			if !open {
				return
			}
			if !concernsUs(event.Name) {
				continue
			}
		case _, open := <-n.source.Errors:
			if !open {
				return
			}
			// Events were lost, and any of them may have mattered.
		}
		select {
		case n.touched <- struct{}{}:
		default:
		}
	}
}

// concernsUs keeps the traffic of a busy /run or /etc from causing reads.
func concernsUs(changed string) bool {
	base := filepath.Base(changed)
	return slices.ContainsFunc(watchedFiles, func(name string) bool {
		return slices.Contains(strings.Split(name, "/"), base)
	})
}
