package httpclient

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

func wantsKerberos(challenge string) bool { return strings.HasPrefix(challenge, "Negotiate") }

// kerberos answers SPNEGO challenges from the user's ticket cache.
type kerberos struct {
	getenv func(string) string
	mutex  sync.Mutex
	client *client.Client
}

func (k *kerberos) sign(request *http.Request) (err error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.client == nil {
		if k.client, err = k.load(); err != nil {
			// Not wrapped: a missing cache must not pass for a missing page.
			return fmt.Errorf("it wants a Kerberos ticket; run kinit (%s)", err.Error())
		}
	}
	service := "HTTP/" + strings.ToLower(request.URL.Hostname())
	if err := spnego.SetSPNEGOHeader(k.client, request, service); err != nil {
		k.client = nil
		return fmt.Errorf("it wants a Kerberos ticket for %s; name it by its host name, or run kinit again (%w)", service, err)
	}
	return nil
}

func (k *kerberos) load() (c *client.Client, err error) {
	// The library indexes into the cache without looking at its length.
	defer func() {
		if recover() != nil {
			c = nil
			err = errors.New("the ticket cache is damaged")
		}
	}()
	name := strings.TrimPrefix(cmp.Or(k.getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())), "FILE:")
	cache, err := credentials.LoadCCache(name)
	if err != nil {
		return nil, fmt.Errorf("only a cache in a file can be read, which KRB5CCNAME=FILE:/path selects: %w", err)
	}
	conf, err := loadKrb5Conf(cmp.Or(k.getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	if c, err = client.NewFromCCache(cache, conf); err != nil {
		return nil, err
	}
	return c, nil
}

// The library's own reader follows no include, keeps one section of each name, and gives up on the whole file for a
// value that it does not know. So the files are read here as MIT's kinit reads them, and it is handed what it can use.

// A relation is one setting of krb5.conf.
type relation struct {
	section string
	// blocks are the names of the braces around it, outermost first.
	blocks     []string
	key, value string
}

// loadKrb5Conf reads a list of files, as KRB5_CONFIG gives one. Of two values for a setting the first counts.
func loadKrb5Conf(names string) (*config.Config, error) {
	var all []relation
	for _, name := range filepath.SplitList(names) {
		more, err := readRelations(name, 0)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	// MIT's default, unlike the library's.
	all = append(all, relation{section: "libdefaults", key: "dns_lookup_kdc", value: "true"})
	conf, err := withDefaults(all)
	if err != nil {
		return nil, err
	}
	for _, r := range all {
		switch {
		case r.section == "domain_realm" && conf.DomainRealm[r.key] == "":
			conf.DomainRealm[r.key] = r.value
		case r.section == "realms" && len(r.blocks) == 1 && r.key == "kdc":
			addKDC(conf, r.blocks[0], r.value)
		}
	}
	return conf, nil
}

// withDefaults returns a configuration with those of [libdefaults] that the library understands.
func withDefaults(all []relation) (*config.Config, error) {
	const header = "[libdefaults]\n"
	var lines strings.Builder
	seen := map[string]bool{}
	for _, r := range all {
		if r.section != "libdefaults" || len(r.blocks) > 0 || seen[r.key] {
			continue
		}
		seen[r.key] = true
		line := r.key + " = " + r.value + "\n"
		// A family of encryption types, as "aes", would leave it with none.
		if alone, err := config.NewFromString(header + line); err == nil && len(alone.LibDefaults.DefaultTGSEnctypeIDs) > 0 {
			lines.WriteString(line)
		}
	}
	return config.NewFromString(header + lines.String())
}

func addKDC(conf *config.Config, realm, address string) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		address += ":88"
	}
	i := slices.IndexFunc(conf.Realms, func(r config.Realm) bool { return r.Realm == realm })
	if i < 0 {
		i = len(conf.Realms)
		conf.Realms = append(conf.Realms, config.Realm{Realm: realm})
	}
	conf.Realms[i].KDC = append(conf.Realms[i].KDC, address)
}

// maxIncludeDepth ends files that include each other.
const maxIncludeDepth = 5

var (
	includeLine = lazy.Regexp(`^include(dir)?\s+(.+)`)
	// includedName leaves out backups, as an editor or rpm makes them.
	includedName = lazy.Regexp(`^(?:[\w-]+|[^.].*\.conf)$`)
	comment      = lazy.Regexp(`(?:^|\s)[#;].*`)
)

func readRelations(name string, depth int) ([]relation, error) {
	if depth > maxIncludeDepth {
		return nil, fmt.Errorf("%s is included in a circle", name)
	}
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var all []relation
	var section string
	var blocks []string
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line = strings.TrimSpace(comment().ReplaceAllString(line, ""))
		key, value, isRelation := strings.Cut(line, "=")
		// A star forbids later files to add to a setting.
		key = strings.Trim(key, " \t*")
		value = strings.Trim(value, " \t*\"")
		switch include := includeLine().FindStringSubmatch(line); {
		case include != nil:
			more, err := readIncluded(include[2], include[1] != "", depth+1)
			if err != nil {
				return nil, err
			}
			all = append(all, more...)
		case strings.HasPrefix(line, "["):
			section = strings.Trim(line, "[]*")
			blocks = nil
		case strings.HasPrefix(line, "}") && len(blocks) > 0:
			blocks = blocks[:len(blocks)-1]
		// The brace may stand on the next line.
		case isRelation && (value == "{" || strings.HasSuffix(line, "=") && section == "realms"):
			blocks = append(blocks, key)
		case isRelation:
			all = append(all, relation{
				section: section,
				blocks:  slices.Clone(blocks),
				key:     strings.ToLower(key),
				value:   value,
			})
		}
	}
	return all, nil
}

func readIncluded(name string, isFolder bool, depth int) ([]relation, error) {
	if !isFolder {
		return readRelations(name, depth)
	}
	entries, err := os.ReadDir(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []relation
	for _, entry := range entries {
		if entry.IsDir() || !includedName().MatchString(entry.Name()) {
			continue
		}
		more, err := readRelations(filepath.Join(name, entry.Name()), depth)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}
