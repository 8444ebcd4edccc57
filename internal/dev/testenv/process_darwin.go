package testenv

import "golang.org/x/sys/unix"

// Process states, as sys/proc.h numbers them.
const (
	stateStopped = 4
	stateZombie  = 5
)

func childrenOf(parent int) ([]int, error) {
	processes, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	var children []int
	for i := range processes {
		if process := &processes[i]; int(process.Eproc.Ppid) == parent {
			children = append(children, int(process.Proc.P_pid))
		}
	}
	return children, nil
}

// halted reports whether a process is suspended or dead.
func halted(pid int) bool {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err != nil || process.Proc.P_stat == stateStopped || process.Proc.P_stat == stateZombie
}
