package host

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Addresses lists the wanted GPUs, or all. A card is named by its index, as the plugin needs, and a MIG instance by its
// UUID. A card that is split stands for its instances.
func Addresses(h *evidence.Host, wanted []string) (addresses []string, err error) {
	var names []string
	for _, g := range h.GPUs {
		names = append(names, shortName(g))
		if len(wanted) == 0 && g.Parent == "" && !slices.Contains(g.Faults, evidence.Lost) {
			addresses = append(addresses, addressesOf(h, g)...)
		}
	}
	for _, name := range wanted {
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(h.GPUs, func(g *evidence.HostGPU) bool { return name == shortName(g) || strings.EqualFold(name, g.UUID) })
		if i < 0 {
			return nil, fmt.Errorf("this host has no GPU %q; it has %s", name, human.List(names, 64))
		} else if slices.Contains(h.GPUs[i].Faults, evidence.Lost) {
			return nil, fmt.Errorf("GPU %s is lost", name)
		}
		for _, address := range addressesOf(h, h.GPUs[i]) {
			if !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	if addresses == nil {
		return nil, errors.New("no GPU can be used: they are lost, or in MIG mode with no instance")
	}
	return addresses, nil
}

// shortName is "0" for a card, and "0:1" for an instance on it.
func shortName(g *evidence.HostGPU) string {
	return strings.NewReplacer("GPU ", "", " MIG ", ":").Replace(g.Label)
}

func addressesOf(h *evidence.Host, g *evidence.HostGPU) (addresses []string) {
	if g.Parent == "" && !strings.HasPrefix(g.MIGMode, "enabled") {
		return []string{strconv.Itoa(g.Index)}
	}
	for _, other := range h.GPUs {
		if other.Parent != "" && (other == g || other.Parent == g.UUID) {
			addresses = append(addresses, other.UUID)
		}
	}
	return addresses
}
