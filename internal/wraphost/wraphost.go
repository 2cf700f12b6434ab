// Package wraphost passes a host's abilities on through a wrapper.
package wraphost

import "go.opentelemetry.io/collector/component"

// GetFactory asks host for a factory, and returns nil if it has none to give. The interface is
// restated here because the package that declares it would pull in the collector's service module.
func GetFactory(host component.Host, kind component.Kind, componentType component.Type) component.Factory {
	if factories, can := host.(interface {
		GetFactory(component.Kind, component.Type) component.Factory
	}); can {
		return factories.GetFactory(kind, componentType)
	}
	return nil
}

// GetExtensions asks host for its extensions. Tests of components often pass a nil host.
func GetExtensions(host component.Host) map[component.ID]component.Component {
	if host == nil {
		return nil
	}
	return host.GetExtensions()
}
