package audit

import (
	"bytes"
	"fmt"
	"iter"
	"time"

	"github.com/toolgate/toolgate/internal/secret"
)

// maxFindings is more than one, so that old damage does not hide new.
const maxFindings = 10

// Report is what checking one organisation's log found.
type Report struct {
	Rows     int64
	Expired  int64    // rows that retention has removed
	Head     Head     // means nothing unless the log is intact
	Findings []string // the first of what is wrong; none if the log is intact
	Omitted  int      // further findings
}

func (r *Report) add(format string, args ...any) {
	if len(r.Findings) == maxFindings {
		r.Omitted++
		return
	}
	r.Findings = append(r.Findings, fmt.Sprintf(format, args...))
}

// Log is all that is stored of one organisation's audit log, as of one instant.
type Log struct {
	Org    string // its slug
	Chains []ChainState
	Rows   iter.Seq2[Row, error] // by chain, then by place
}

// Verify checks a log, and that it still holds the kept heads. It holds no more than a few rows at a time.
func Verify(sealer *secret.Sealer, log Log, kept []Head) (Report, error) {
	report := &Report{}
	walks := startWalks(report, sealer, log)
	found := make([]bool, len(kept))
	note := func(seq int64, hash []byte) {
		for i, head := range kept {
			found[i] = found[i] || head.Seq == seq && bytes.Equal(head.Hash, hash)
		}
	}
	var lastChain int64
	for row, err := range log.Rows {
		if err != nil {
			return *report, fmt.Errorf("after %d rows: %w", report.Rows, err)
		}
		report.Rows++
		note(row.Seq, row.Hash)
		switch w, known := walks[row.Chain]; {
		case w != nil:
			w.step(&row)
		case !known && (report.Rows == 1 || row.Chain != lastChain):
			report.add("%s is in no chain: it was inserted, or its chain was deleted", describe(&row))
		}
		lastChain = row.Chain
	}
	for _, state := range log.Chains {
		if w := walks[state.ID]; w != nil {
			w.finish()
			note(state.BaseSeq, state.BaseHash)
		}
	}
	for i, head := range kept {
		if !found[i] {
			report.missHead(head)
		}
	}
	return *report, nil
}

// startWalks returns a walk for each chain, or nil for one whose key does not open.
func startWalks(report *Report, sealer *secret.Sealer, log Log) map[int64]*walk {
	if len(log.Chains) == 0 {
		report.add("its chain has been deleted")
	}
	walks := map[int64]*walk{}
	for _, state := range log.Chains {
		started := state.Started().Format(time.RFC3339)
		chain, err := OpenChain(sealer, state)
		switch {
		case err != nil:
			report.add("the chain of %s cannot be trusted, since %v", started, err)
		case !state.Original && state.BaseSeq == 0:
			// Once a row of it has expired, so would all that may have been lost before it.
			report.add("a new chain was started at %s, since the one before could not be used", started)
		}
		if walks[state.ID] = nil; chain != nil {
			walks[state.ID] = &walk{Chain: chain, report: report, seq: state.BaseSeq, hashes: [][]byte{state.BaseHash}}
		}
		if err == nil && report.Head.Org == "" {
			report.Head, report.Expired = Head{Org: log.Org, Seq: state.HeadSeq, Hash: state.HeadHash}, state.BaseSeq
		}
	}
	return walks
}

func (r *Report) missHead(head Head) {
	switch {
	case head.Seq > r.Head.Seq:
		r.add("the kept head is row %d, but the log ends at row %d: it has been put back to an earlier state", head.Seq, r.Head.Seq)
	case head.Seq < r.Expired:
		r.add("the kept head, row %d, cannot be checked: retention has removed the rows up to %d", head.Seq, r.Expired)
	default:
		r.add("the kept head, row %d, is not in the log: the log up to there is not the one that it was taken from", head.Seq)
	}
}

// walk follows one chain. Several rows may claim one place, so a place is judged once the next begins.
type walk struct {
	*Chain
	report *Report

	seq     int64    // the place being read
	hashes  [][]byte // what its hash may be
	before  [][]byte // the same for the place before it; nil after a gap
	genuine bool     // one of its rows has the right hash
	suspect *Row     // the first of its rows that has not
	lastRow Row
}

func (w *walk) step(row *Row) {
	if row.Seq <= w.BaseSeq || row.Seq > w.HeadSeq {
		w.judge()
		w.report.add("%s was inserted", describe(row))
		return
	}
	if row.Seq != w.seq {
		w.judge()
		if w.before = w.hashes; row.Seq > w.seq+1 {
			w.gap(row.Seq-1, describe(row))
			w.before = nil
		}
		w.seq, w.hashes, w.genuine = row.Seq, nil, false
	}
	w.lastRow = *row
	switch {
	case !w.genuine && w.links(row):
		w.genuine, w.hashes = true, [][]byte{row.Hash}
	case w.suspect != nil:
		w.report.add("%s was inserted", describe(row))
	default:
		if w.suspect = new(*row); !w.genuine {
			// Either its columns or its hash may be what changed, and the next row is not to blame.
			w.hashes = [][]byte{row.Hash, w.hash(w.before[0], row)}
		}
	}
}

// links cannot check the row after a gap, whose hash rests on one that is gone.
func (w *walk) links(row *Row) bool {
	for _, previous := range w.before {
		if w.follows(previous, row) {
			return true
		}
	}
	return w.before == nil
}

func (w *walk) judge() {
	switch {
	case w.suspect == nil:
	case w.genuine:
		w.report.add("%s was inserted", describe(w.suspect))
	default:
		w.report.add("%s was changed", describe(w.suspect))
	}
	w.suspect = nil
}

func (w *walk) finish() {
	w.judge()
	switch {
	case w.seq < w.HeadSeq:
		w.gap(w.HeadSeq, "the end")
	case w.genuine && !bytes.Equal(w.hashes[0], w.HeadHash):
		w.report.add("%s is not the chain's last row: the log has been replaced by another copy", describe(&w.lastRow))
	}
}

func (w *walk) gap(through int64, next string) {
	rows, previous := fmt.Sprintf("row %d was", through), "the start"
	if through > w.seq+1 {
		rows = fmt.Sprintf("rows %d to %d were", w.seq+1, through)
	}
	if w.seq > w.BaseSeq {
		previous = describe(&w.lastRow)
	}
	w.report.add("%s removed, between %s and %s", rows, previous, next)
}

// describe quotes nothing that whoever changed the row could have worded.
func describe(row *Row) string {
	kind := CallKind
	if row.Kind == ChangeKind {
		kind = ChangeKind
	}
	return fmt.Sprintf("row %d (%s %s at %s)", row.Seq, kind, row.ID, row.Time.UTC().Format(time.RFC3339))
}
