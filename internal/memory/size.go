package memory

// What Go takes for each part of a decoded value, in bytes.
const (
	perValue = 32 // its place in a list, with room to grow, or in a large map
	perText  = 24 // a string's header, and rounding
	perList  = 24
	perMap   = 48
	// The first member of a map brings room for eight. Each beyond that needs its own.
	firstMember, membersInFirst, laterMember = 288, 8, 64
)

// DecodedSize estimates the memory that JSON takes as maps, lists and scalars. It allocates
// next to nothing, and does not mind if data is not JSON.
//
// For example, 3.8 MB counts as 4 MiB if it is long strings, 58 MiB as [0,0,…], 97 MiB as
// [{},{},…] and 178 MiB as [{"a":1},…].
func DecodedSize(data []byte) int { return estimate(data, perMap, firstMember) }

// StructsSize is [DecodedSize] for JSON that may be decoded into structs, where an empty
// object takes as much as a full one.
func StructsSize(data []byte) int { return estimate(data, perMap+firstMember, 0) }

// MessageSize is what a call takes while a library handles it: a few copies, and all of it decoded.
func MessageSize(body []byte) int { return 4*len(body) + DecodedSize(body) }

func estimate(data []byte, perObject, perFirstMember int) int {
	var (
		size, copies = perValue, 1
		members      [64]int // of each open object, by depth
		depth        uint
	)
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			start := i
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			size += perText + i - start
		case '[':
			size += perList + perValue
		case ',':
			size += perValue
		case '{':
			depth++
			members[depth%64] = 0
			size += perObject
		case '}':
			depth--
		case ':':
			if members[depth%64]++; members[depth%64] == 1 {
				size += perFirstMember
			} else if members[depth%64] > membersInFirst {
				size += laterMember
			}
		case '0', 'e', 'E':
			// A whole number that is written like 20.0 or 2.0e1 is kept in two forms, with all around it.
			if i > 0 && (data[i] == '0' && data[i-1] == '.' || data[i] != '0' && '0' <= data[i-1] && data[i-1] <= '9') {
				copies = 2
			}
		}
	}
	return size * copies
}
