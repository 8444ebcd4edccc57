package upstream

import (
	"errors"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"
)

// idleConns are the connections that wait for another request.
type idleConns struct {
	timeout              time.Duration
	most, mostPerAddress int

	mu        sync.Mutex
	byAddress map[string][]*conn // the latest last
	count     int
}

// put reports whether there was room for c.
func (p *idleConns) put(c *conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.count >= p.most || len(p.byAddress[c.address]) >= p.mostPerAddress {
		return false
	}
	if p.byAddress == nil {
		p.byAddress = map[string][]*conn{}
	}
	p.byAddress[c.address] = append(p.byAddress[c.address], c)
	p.count++
	if c.expiry == nil {
		c.expiry = time.AfterFunc(p.timeout, func() { p.expire(c) })
	} else {
		c.expiry.Reset(p.timeout)
	}
	return true
}

// take returns a connection that is fit for a request, or nil.
func (p *idleConns) take(address string) *conn {
	for {
		c := p.pop(address)
		if c == nil || isQuiet(c.Conn) {
			return c
		}
		_ = c.Close()
	}
}

func (p *idleConns) pop(address string) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	conns := p.byAddress[address]
	if len(conns) == 0 {
		return nil
	}
	return p.remove(address, len(conns)-1)
}

func (p *idleConns) expire(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.byAddress[c.address], c); i >= 0 {
		_ = p.remove(c.address, i).Close()
	}
}

func (p *idleConns) closeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, conns := range p.byAddress {
		for range conns {
			_ = p.remove(address, 0).Close()
		}
	}
}

func (p *idleConns) remove(address string, i int) *conn {
	conns := p.byAddress[address]
	c := conns[i]
	c.expiry.Stop()
	if p.count--; len(conns) == 1 {
		delete(p.byAddress, address)
	} else {
		p.byAddress[address] = slices.Delete(conns, i, i+1)
	}
	return c
}

// isQuiet reports whether the server has neither closed an idle connection nor sent anything on it.
func isQuiet(c net.Conn) (quiet bool) {
	socket, ok := c.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Read(func(fd uintptr) bool {
		_, err := syscall.Read(int(fd), make([]byte, 1)) // Go's sockets do not block
		quiet = errors.Is(err, syscall.EAGAIN)
		return true
	})
	return quiet && err == nil
}
