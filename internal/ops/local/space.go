package local

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// minFreeBytes is far more than the calls in flight can write, and leaves PostgreSQL room for a few files of its log.
const minFreeBytes = 64 << 20

// CheckSpace fails while the folder's disk is nearly full. Redis confirms a
// write before it finds that the disk refuses it, so we must stop sooner.
func (d *DataDir) CheckSpace() error {
	var disk unix.Statfs_t
	if err := unix.Statfs(d.path, &disk); err != nil {
		return fmt.Errorf("measure the free space in %s: %w", d.path, err)
	}
	if free := disk.Bavail * uint64(disk.Bsize); free < minFreeBytes { //nolint:gosec // a block's size is positive
		return fmt.Errorf("%w: %s has %d MiB free, and Toolgate needs %d", unix.ENOSPC, d.path, free>>20, minFreeBytes>>20)
	}
	return nil
}
