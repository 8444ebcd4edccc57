package main

// heapFloor counts as live heap, so that a process with little in memory does not collect garbage
// dozens of times a second. Nothing touches it, so it takes no RAM itself. Without it, a worker
// takes a tenth more processor time for a call in make bench ARGS="--run rate".
var heapFloor []byte //nolint:unused // only the collector looks at it

func init() { heapFloor = make([]byte, 64<<20) }
