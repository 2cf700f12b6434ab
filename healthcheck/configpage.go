package healthcheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
)

// configPage serves the collector's config, less its secrets.
type configPage struct{ body atomic.Pointer[[]byte] }

func (p *configPage) publish(snapshot extensioncapabilities.ConfigSnapshot) error {
	effective, written := snapshot.Effective(), snapshot.Unexpanded()
	if effective == nil || written == nil {
		return errors.New("the collector has not shown it both as written and as in effect, so its secrets cannot be told apart")
	}
	plain, err := asJSON(effective)
	if err != nil {
		return err
	}
	body, err := json.Marshal(redactConfig(plain, written.ToStringMap()))
	if err != nil {
		return err
	}
	p.body.Store(&body)
	return nil
}

// asJSON leaves only JSON's own types, so that no string hides in a type of some component's.
func asJSON(conf *confmap.Conf) (plain object, err error) {
	encoded, err := json.Marshal(conf.ToStringMap())
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	err = decoder.Decode(&plain)
	return plain, err
}

func (p *configPage) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if body := p.body.Load(); body != nil {
		writeJSON(w, http.StatusOK, *body)
	} else {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}
