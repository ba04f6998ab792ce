package evidence

import "math/bits"

// CombineHash adds a value to a running hash, in which the order of the values counts.
func CombineHash(sum, value uint64) uint64 {
	return bits.RotateLeft64(sum*0x9e3779b97f4a7c15, 29) ^ value
}
