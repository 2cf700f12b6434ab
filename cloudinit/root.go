package cloudinit

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// maxFileSize is far above any real status file, which can hold command output.
const maxFileSize = 16 << 20

// hostRoot is the folder at which the host's "/" is found. Its methods take
// slash-separated names, and resolve links as the host would, never leaving it.
type hostRoot string

func newHostRoot(dir string) hostRoot {
	if dir == "" || filepath.ToSlash(dir) == "/" {
		return "/"
	}
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return hostRoot(dir)
}

// display returns name as the reader of a message would type it.
func (r hostRoot) display(name string) string {
	return filepath.Join(string(r), filepath.FromSlash(name))
}

func (r hostRoot) resolve(name string) (string, error) {
	return securejoin.SecureJoin(string(r), filepath.FromSlash(name))
}

func (r hostRoot) stat(name string) (fs.FileInfo, error) {
	resolved, err := r.resolve(name)
	if err != nil {
		return nil, err
	}
	return os.Stat(resolved)
}

func (r hostRoot) has(name string) bool {
	_, err := r.stat(name)
	return err == nil
}

func (r hostRoot) hasFolder(name string) bool {
	info, err := r.stat(name)
	return err == nil && info.IsDir()
}

// read returns a regular file's content and the time it was written. The error
// is fs.ErrNotExist only if nothing at all has that name. Any other error
// names the path and the cause.
func (r hostRoot) read(name string) ([]byte, time.Time, error) {
	folder, err := r.resolve(path.Dir(name))
	if err != nil {
		return nil, time.Time{}, r.unreadable(name, err)
	}
	entry := filepath.Join(folder, path.Base(name))
	if _, err = os.Lstat(entry); errors.Is(err, fs.ErrNotExist) {
		return nil, time.Time{}, fs.ErrNotExist
	}
	resolved, err := r.resolve(name)
	if err != nil {
		return nil, time.Time{}, r.unreadable(name, err)
	}
	data, written, err := readRegular(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		if resolved == entry {
			return nil, time.Time{}, fs.ErrNotExist
		}
		return nil, time.Time{}, fmt.Errorf("%s: a dangling link to %s (is /%s mounted under the root path? was 'cloud-init clean' run?)",
			r.display(name), resolved, dataFolder)
	}
	if err != nil {
		return nil, time.Time{}, r.unreadable(name, err)
	}
	return data, written, nil
}

func (r hostRoot) unreadable(name string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s: permission denied to UID %d (run as root, or make the file and its folders readable)", r.display(name), os.Geteuid())
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno // Its wrappers repeat the path.
	}
	return fmt.Errorf("%s: %w", r.display(name), err)
}

func readRegular(resolved string) ([]byte, time.Time, error) {
	// Checked before opening, because merely opening a device can act on it.
	info, err := os.Stat(resolved)
	if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		return nil, time.Time{}, err
	}
	// O_NONBLOCK and the second check cover a FIFO swapped in since.
	file, err := os.OpenFile(resolved, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer file.Close()
	if info, err = file.Stat(); err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		return nil, time.Time{}, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize))
	return data, info.ModTime(), err
}

func checkRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("a folder, not a regular file")
	case !info.Mode().IsRegular():
		return errors.New("a FIFO, socket or device, not a regular file")
	case info.Size() > maxFileSize:
		return fmt.Errorf("larger than the limit of %d MiB", maxFileSize>>20)
	default:
		return nil
	}
}

// holdsFile reports whether anything but empty folders lies at name. Empty
// folders prove nothing: a pod's mounts create them.
func (r hostRoot) holdsFile(name string) bool {
	resolved, err := r.resolve(name)
	if err != nil {
		return true
	}
	errFound := errors.New("found")
	err = filepath.WalkDir(resolved, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return errFound
		}
		return err
	})
	// A folder that cannot be listed may hold one.
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}
