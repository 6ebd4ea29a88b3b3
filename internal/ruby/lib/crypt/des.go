package crypt

import "strings"

// The tables of FIPS 46-3. crypt(3) salts the expansion step, so crypto/des cannot stand in.
var (
	keyChoice1 = [...]uint8{57, 49, 41, 33, 25, 17, 9, 1, 58, 50, 42, 34, 26, 18, 10, 2, 59, 51, 43, 35, 27, 19, 11, 3, 60, 52, 44, 36,
		63, 55, 47, 39, 31, 23, 15, 7, 62, 54, 46, 38, 30, 22, 14, 6, 61, 53, 45, 37, 29, 21, 13, 5, 28, 20, 12, 4}
	keyChoice2 = [...]uint8{14, 17, 11, 24, 1, 5, 3, 28, 15, 6, 21, 10, 23, 19, 12, 4, 26, 8, 16, 7, 27, 20, 13, 2,
		41, 52, 31, 37, 47, 55, 30, 40, 51, 45, 33, 48, 44, 49, 39, 56, 34, 53, 46, 42, 50, 36, 29, 32}
	roundOrder = [...]uint8{16, 7, 20, 21, 29, 12, 28, 17, 1, 15, 23, 26, 5, 18, 31, 10, 2, 8, 24, 14, 32, 27, 3, 9, 19, 13, 30, 6, 22, 11, 4, 25}
	// Each row of a box is sixteen hex digits.
	boxes = [8][4]uint64{
		{0xe4d12fb83a6c5907, 0x0f74e2d1a6cb9538, 0x41e8d62bfc973a50, 0xfc8249175b3ea06d},
		{0xf18e6b34972dc05a, 0x3d47f28ec01a69b5, 0x0e7ba4d158c6932f, 0xd8a13f42b67c05e9},
		{0xa09e63f51dc7b428, 0xd709346a285ecbf1, 0xd6498f30b12c5ae7, 0x1ad069874fe3b52c},
		{0x7de3069a1285bc4f, 0xd8b56f03472c1ae9, 0xa690cb7df13e5284, 0x3f06a1d8945bc72e},
		{0x2c417ab6853fd0e9, 0xeb2c47d150fa3986, 0x421bad78f9c5630e, 0xb8c71e2d6f09a453},
		{0xc1af92680d34e75b, 0xaf427c9561de0b38, 0x9ef528c3704a1db6, 0x432c95fabe17608d},
		{0x4b2ef08d3c975a61, 0xd0b7491ae35c2f86, 0x14bdc37eaf680592, 0x6bd814a7950fe23c},
		{0xd2846fb1a93e50c7, 0x1fd8a374c56b0e92, 0x7b419ce206adf358, 0x21e74a8dfc90356b},
	}
)

// permute picks bits, numbered from 1 at the top of a value of the given width.
func permute(v uint64, width uint8, table []uint8) (out uint64) {
	for _, bit := range table {
		out = out<<1 | v>>(width-bit)&1
	}
	return out
}

func desCrypt(password, setting string) (string, error) {
	if setting[0] == '_' {
		return "", ErrUnsupported
	}
	low, high := strings.IndexByte(alphabet, setting[0]), strings.IndexByte(alphabet, setting[1])
	if low < 0 || high < 0 {
		return "", ErrSetting
	}
	var swap, key uint64
	for i := range 12 {
		swap |= uint64((high<<6|low)>>i&1) << (23 - i)
	}
	for i := range min(8, len(password)) {
		key |= uint64(password[i]<<1) << (56 - 8*i)
	}
	var keys [16]uint64
	key = permute(key, 64, keyChoice1[:])
	for i, shift := range [...]int{1, 1, 2, 2, 2, 2, 2, 2, 1, 2, 2, 2, 2, 2, 2, 1} {
		const mask = 1<<28 - 1
		rotate := func(half uint64) uint64 { return (half<<shift | half>>(28-shift)) & mask }
		key = rotate(key>>28)<<28 | rotate(key&mask)
		keys[i] = permute(key, 56, keyChoice2[:])
	}
	var left, right uint64
	for range 25 {
		for _, k := range keys {
			left, right = right, left^feistel(right, k, swap)
		}
		left, right = right, left
	}
	var final []uint8
	for row := range uint8(8) {
		for column := range uint8(4) {
			final = append(final, 40-row+8*column, 8-row+8*column)
		}
	}
	block, out := permute(left<<32|right, 64, final), []byte(setting[:2])
	for range 11 {
		out, block = append(out, alphabet[block>>58]), block<<6
	}
	return string(out), nil
}

func feistel(half, key, swap uint64) uint64 {
	ring := half&1<<33 | half<<1 | half>>31
	var wide, out uint64
	for i := range 8 {
		wide = wide<<6 | ring>>(28-4*i)&63
	}
	differ := (wide>>24 ^ wide) & swap
	wide ^= differ<<24 ^ differ ^ key
	for i, box := range boxes {
		six := wide >> (42 - 6*i) & 63
		out = out<<4 | box[six>>4&2|six&1]>>(60-4*(six>>1&15))&15
	}
	return permute(out, 32, roundOrder[:])
}
