package evidence

import (
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// ConnectRequest is what is shown in the place of the text of a request to Spark Connect, with which Spark describes the
// work and names its stages.
const ConnectRequest = "Spark Connect"

var requestUser = lazy.Regexp(`\buser_id: ("(?:[^"\\]|\\.)*")`)

// IsConnectRequest reports whether a description or a call site is the text of such a request.
func IsConnectRequest(text string) bool { return strings.HasPrefix(text, "Spark Connect - ") }

// UserOfRequest is empty if the request has no user, or Spark cut its text too short.
func UserOfRequest(text string) string {
	m := requestUser().FindStringSubmatch(text)
	if m == nil {
		return ""
	}
	// Protobuf writes letters outside ASCII as octal escapes, which are Go's too.
	user, _ := strconv.Unquote(m[1])
	return user
}

// DescribeRequest names the work of a user of Spark Connect.
func DescribeRequest(user string) string {
	if user == "" {
		return ConnectRequest
	}
	return user + " on " + ConnectRequest
}
