package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// OpenAPI imports the operations of an OpenAPI 3 or Swagger 2 specification. It reads no
// other file and makes no call.
type OpenAPI struct {
	Options
	// URL replaces the specification's address, or only its host if it has no path.
	URL string
	// Auth chooses one of the specification's security schemes. TokenEnv names a variable
	// with a bearer token, to use in their place.
	Auth, TokenEnv string
}

var (
	serviceName  = regexp.MustCompile(`^[A-Za-z][\w-]{0,39}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// Draft reads the specification in data. Source is what errors call it.
func (i OpenAPI) Draft(source string, data []byte) (Draft, error) {
	switch {
	case !serviceName.MatchString(i.Name):
		return Draft{}, errors.New("start the service's name with a letter and use only letters, digits, _ and -, at most 40 in all")
	case i.TokenEnv != "" && !variableName.MatchString(i.TokenEnv):
		return Draft{}, errors.New("--token-env takes the name of a variable, such as API_TOKEN, and not its value")
	case i.TokenEnv != "" && i.Auth != "":
		return Draft{}, errors.New("--auth and --token-env are both given; keep one")
	}
	spec, err := parseSpecification(data)
	if err != nil {
		return Draft{}, fmt.Errorf("%s: %w", source, err)
	}
	all := spec.operations()
	if len(all) == 0 {
		return Draft{}, fmt.Errorf("%s has no operations under paths", source)
	}
	i.name(all)
	chosen, err := choose(i.Filter, all, (*operation).labels)
	if err != nil {
		return Draft{}, err
	}
	service, err := i.service(spec, chosen)
	if err != nil {
		return Draft{}, err
	}
	f := &file{Options: i.Options}
	if err := i.addService(f, service, chosen); err != nil {
		return Draft{}, err
	}
	schemas := &schemaDrafter{root: spec.root, openAPI: true, describe: i.Descriptions, accepted: map[string]bool{}}
	guessed := 0
	for _, o := range chosen {
		c := call{action: newAction(o.name, schemas), spec: spec, service: service, operation: o}
		if err := c.draft(); err != nil {
			f.leaveOut(strings.TrimSpace(o.ID+" "+o.String()), err)
			continue
		}
		if f.add(c.action); c.guessesPages {
			guessed++
		}
	}
	if guessed > 0 {
		f.notify("Paged lists that expect a Link header, which the specification does not promise: %d. Try one: without it, the agent gets one page at a time.", guessed)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Webhooks)) {
		f.notify("%s", leftOutNote(name, errors.New("it is a webhook, which the service sends")))
	}
	return f.draft(len(all), "operations")
}

// name comes before the filter, so that a name means the same operation in every import.
// Operations with an ID go first, so that no made-up name takes theirs.
func (i OpenAPI) name(all []*operation) {
	taken := nameSet{}
	for _, hasID := range []bool{true, false} {
		for _, o := range all {
			// An ID in another script leaves nothing that a name can have.
			if id := identifier(o.ID); hasID == (id != "") {
				o.name = taken.longName(i.Name + "_" + cmp.Or(id, strings.ToLower(o.method)+o.path))
			}
		}
	}
}

// addService leaves out the service if the draft only adds actions to one that exists. It never
// renames an action: a second copy would get around the rules that the first has been given.
func (i OpenAPI) addService(f *file, s *service, chosen []*operation) error {
	configured := i.configured()
	again := slices.DeleteFunc(slices.Clone(chosen), func(o *operation) bool { return !configured.has(o.name) })
	f.others = len(configured) - len(again)
	exists := false
	if i.Config != nil {
		_, exists = i.Config.Services[i.Name]
	}
	switch {
	case len(again) > 0:
		f.notify("Warning: %s has %d of these actions already, such as %s. Replace the file that has them, or leave them out with --except.", i.Path, len(again), again[0].name)
	case exists && i.Config.Unshared("services", i.Name) != "":
		return fmt.Errorf("the service %q belongs to %s; choose another name, or share it by moving it to %s", i.Name, i.Config.Unshared("services", i.Name), i.Path)
	case exists && i.URL+i.TokenEnv != "":
		return fmt.Errorf("%s has a service %q already; leave out --url and --token-env, or choose another name", i.Path, i.Name)
	case exists:
		f.notify("The actions use the service %s that %s has already.", i.Name, i.Path)
		return nil
	}
	f.entry, f.notices = section("services", i.Name, s.keys), append(f.notices, s.notices...)
	return nil
}
