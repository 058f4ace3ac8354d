package httpaction

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/memory"
)

// Pages says how a read goes on to the rest of a list. The zero Pages reads one page.
type Pages struct {
	Max int
	// Items is the path to the list in an answer that is an object. Without it, that
	// object must have only one list.
	Items []string
	// Next finds the next page in an answer. Without it, the Link header is asked.
	Next *Next
	// Param is the query parameter that takes what Next gives. Without it, that is a link.
	Param string
	// Base is the service's address, below which a link may lead. It may be nil.
	Base *url.URL
	// PartIsEnough lets a fact stand on what was read, even if there was more.
	PartIsEnough bool
}

// pageSize matches the usual names of the query parameter that says how many items are wanted.
var pageSize = regexp.MustCompile(`(?i)^[_$]?((page|sysparm)[-_.\[]?(size|len|limit)\]?|per([-_]?page)?|max([-_]?(results|items|count))?|limit|size|count|top|first|last|take|rows|n)$`)

// asksForPart reports whether the operator wants one page: by saying so, or with an address
// that sets the page's size, as one for the latest five does.
func (r *Reader) asksForPart(ctx context.Context, in approvals.Inputs) bool {
	if r.Pages.PartIsEnough || r.Pages.Max > 0 {
		return r.Pages.PartIsEnough
	}
	request, err := r.fill(ctx, in) // which drops a parameter whose argument was not given
	if err != nil {
		return false
	}
	for name, values := range request.URL.Query() {
		if size, _ := strconv.Atoi(values[0]); size > 0 && pageSize.MatchString(name) {
			return true
		}
	}
	return false
}

const shortOfTotal = "the service counts more items than it sent, and names no next page"

// readPages returns as much of a list as it may read and keep in room bytes. If there was
// more, whyNotAll says why that was not read. It never has the target's words in it.
func (r *Reader) readPages(ctx context.Context, in approvals.Inputs, room int) (value json.RawMessage, whyNotAll string, err error) {
	began := time.Now()
	a, err := r.readPage(ctx, in, nil)
	if err != nil {
		return nil, "", err
	} else if a == nil {
		return null, "", nil
	}
	all := list{path: r.Pages.Items, room: room}
	seen := map[string]bool{}
	for page := 1; ; page++ {
		seen[a.url.RequestURI()] = true
		pointer, err := r.Pages.pointer(a)
		switch {
		case err != nil:
			return nil, "", failure("pages.next could not be evaluated (%.100s)", err.Error())
		case page == 1 && pointer == "" && a.countsMore(r.Pages.Items):
			return a.body, shortOfTotal, nil
		case r.Pages.Max == 0 && pointer != "":
			return a.body, "there are more pages, and only the first is read", nil
		case r.Pages.Max == 0, page == 1 && pointer == "" && len(a.body) <= room:
			return a.body, "", nil
		}
		if whyNotAll, err = all.add(a); err != nil {
			return nil, "", err
		} else if all.last == nil && pointer == "" { // it is large, but no list
			return a.body, "", nil
		}
		next := r.Pages.address(a.url, pointer)
		switch {
		case whyNotAll != "", pointer == "" && all.count >= a.total():
		case pointer == "":
			whyNotAll = shortOfTotal
		case page == r.Pages.Max:
			whyNotAll = fmt.Sprintf("there are more pages than the %d that pages.max allows", page)
		case next == nil:
			whyNotAll = "the link to the next page leads outside the service's base_url, so it was not followed"
		case seen[next.RequestURI()]:
			whyNotAll = "the service names a next page that has been read already"
		case time.Since(began) > r.Timeout:
			whyNotAll = fmt.Sprintf("there are more pages than could be read in %v", r.Timeout)
		}
		if whyNotAll != "" || pointer == "" {
			return all.value(), whyNotAll, nil
		}
		if err := memory.Answer(ctx).Grow(ctx, a.host, len(all.items)); err != nil {
			return nil, "", err
		}
		if a, err = r.readPage(ctx, in, next); err != nil {
			return nil, "", fmt.Errorf("page %d: %w", page+1, err)
		} else if a == nil { // null would say that there is no such list
			return nil, "", failure("page %d: %s answered %d", page+1, next.Host, http.StatusNotFound)
		}
	}
}
