package evidence

// FirstSign returns the line of the first of the signs that any log shows. It is zero if none does.
func (a *App) FirstSign(signs ...Sign) Fact {
	for _, sign := range signs {
		if fact, ok := a.Sign(sign); ok {
			return fact
		}
	}
	return Fact{}
}

// Shows reports whether any log shows any of the signs.
func (a *App) Shows(signs ...Sign) bool { return a.FirstSign(signs...).Origin.Seen() }

// IsBarrier reports whether the stage is known to be a barrier stage.
func (s *Stage) IsBarrier() bool { return s.Code != nil && s.Code.Barrier }
