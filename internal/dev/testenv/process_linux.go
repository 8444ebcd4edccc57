package testenv

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

func childrenOf(parent int) ([]int, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var children []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if _, ppid, err := status(pid); err == nil && ppid == parent {
			children = append(children, pid)
		}
	}
	return children, nil
}

// halted reports whether a process is suspended or dead.
func halted(pid int) bool {
	state, _, err := status(pid)
	return err != nil || state == "T" || state == "Z"
}

func status(pid int) (state string, parent int, err error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "", 0, err
	}
	// The fields follow the program's name, which may itself hold parentheses.
	_, err = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return state, parent, err
}
