package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of the times in /proc on every architecture that Go supports.
const tick = 10 * time.Millisecond

func describeMachine() string {
	load, _, _ := strings.Cut(readProc("loadavg"), " ")
	return fmt.Sprintf("%d processors (%s), %s, load average %s", runtime.NumCPU(), procField("cpuinfo", "model name"), runtime.Version(), load)
}

// cpuTime returns the processor time of a process and its children, running or ended.
func cpuTime(pid int) (total time.Duration) {
	stat := readProc(fmt.Sprintf("%d/stat", pid))
	const userTime, end = 11, 15 // counted from the field after the name
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) >= end {
		for _, field := range fields[userTime:end] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	if pid == os.Getpid() {
		return total // our children are what is measured
	}
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if child := filepath.Base(dir); procField(child+"/status", "PPid") == strconv.Itoa(pid) {
			id, _ := strconv.Atoi(child)
			total += cpuTime(id)
		}
	}
	return total
}

// megabytes returns a process's resident memory: VmRSS now, or VmHWM at its peak.
func megabytes(pid int, field string) float64 {
	kib, _ := strconv.ParseFloat(strings.TrimSuffix(procField(fmt.Sprintf("%d/status", pid), field), " kB"), 64)
	return kib * 1024 / 1e6
}

func procField(file, name string) string {
	for line := range strings.Lines(readProc(file)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func readProc(file string) string {
	content, _ := os.ReadFile("/proc/" + file) //nolint:gosec // we name the files; a process may end at any time
	return string(content)
}
