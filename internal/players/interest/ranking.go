package interest

// bucketCount is the size of the histogram with which the nearest entities and the most urgent tracks are selected.
// That takes linear time, which a sort would not.
const bucketCount = 256

// contender is a candidate that competes for one of a few places. The places go to the lowest buckets.
type contender struct {
	candidate int32 // its position in Scratch.candidates
	bucket    uint8
}

// addContender ranks a candidate by its distance. An incumbent, which has a place already, counts as a fifth nearer
// and wins a tie.
func (s *Scratch) addContender(candidate int, distanceSquared, farthestSquared uint32, isIncumbent bool) {
	scaled := uint64(distanceSquared) * (bucketCount/2 - 1) / uint64(farthestSquared)
	bucket := 2*scaled + 1
	if isIncumbent {
		bucket = 2 * (scaled * 16 / 25) // four fifths, squared
	}
	s.contenders = append(s.contenders, contender{candidate: int32(candidate), bucket: uint8(bucket)})
}

// winners returns the contenders that get one of so many places. It overwrites the list of contenders.
func (s *Scratch) winners(places int) []contender {
	if len(s.contenders) <= places {
		return s.contenders
	}
	clear(s.buckets[:])
	for _, c := range s.contenders {
		s.buckets[c.bucket]++
	}
	cutoff, left := s.cutoffBucket(places)
	won := s.contenders[:0]
	for _, c := range s.contenders {
		if int(c.bucket) == cutoff && left > 0 {
			won = append(won, c)
			left--
		} else if int(c.bucket) < cutoff {
			won = append(won, c)
		}
	}
	return won
}

// cutoffBucket fills room from the lowest bucket up. It returns the first bucket that does not fit whole, and the room
// that is left for it.
func (s *Scratch) cutoffBucket(room int) (cutoff, left int) {
	for cutoff < bucketCount && int(s.buckets[cutoff]) <= room {
		room -= int(s.buckets[cutoff])
		cutoff++
	}
	return cutoff, room
}
