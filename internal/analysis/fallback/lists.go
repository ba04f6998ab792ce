package fallback

// appendUnlessLast is for a list that can grow too long to search. It leaves out most repeats, and distinct the rest.
func appendUnlessLast[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if len(list) == 0 || list[len(list)-1] != item {
			list = append(list, item)
		}
	}
	return list
}

// distinct returns the first of each item.
func distinct[T comparable](list []T) (first []T) {
	seen := make(map[T]bool, len(list))
	for _, item := range list {
		if !seen[item] {
			seen[item] = true
			first = append(first, item)
		}
	}
	return first
}
