package web

import (
	"github.com/a-h/templ"

	"github.com/toolgate/toolgate/internal/control"
)

// layout puts the navigation around a page. It reads what every page shows: the account, and how many approvals wait.
type layout struct {
	accounts  *control.Service
	approvals *control.Service
}

// frame is what surrounds a page's own content.
type frame struct {
	title, section string
	account        control.Account
	pending        int
	notice         string
}

// show sends a whole page. section names the navigation's current item.
func (l layout) show(r *request, title, section string, content templ.Component) (err error) {
	f := frame{title: title, section: section, notice: r.cookie(noticeCookie)}
	if r.loggedIn {
		if f.account, err = l.accounts.Account(r.ctx, r.actor.Principal); err != nil {
			return err
		}
	}
	if r.org().Slug != "" {
		pending, err := l.approvals.PendingApprovals(r.ctx, r.actor)
		if f.pending = len(pending); err != nil {
			return err
		}
	}
	if f.notice != "" {
		r.setCookie(noticeCookie, "", 0)
	}
	return r.send(document(r, f, content))
}

func (l layout) showServerTab(r *request, server control.Server, tabName string, content templ.Component) error {
	return l.show(r, server.Slug+" · "+tabName, "Servers", serverFrame(r, server, tabName, content))
}
