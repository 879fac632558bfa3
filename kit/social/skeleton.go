package social

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Skeleton returns a text that is the same for names that look alike, such as "Paco", "PAC0" and "Расо" in Cyrillic.
// It ignores case, spaces, punctuation and invisible characters, and keeps accents.
//
// Names that differ only in case are one name, and a capital I looks like a small l. So i, l and 1 are all alike.
func Skeleton(name string) string {
	const dotAbove = '\u0307'
	var skeleton strings.Builder
	var last string
	for _, r := range norm.NFKD.String(lunateSigmas.Replace(name)) {
		shape := shapeOf(r)
		if r == dotAbove && (last == "l" || last == "j") {
			continue // these letters have a dot already
		}
		if shape != "" {
			last = shape
			skeleton.WriteString(shape)
		}
	}
	return skeleton.String()
}

// lunateSigmas look like a c, but would be normalised to an ordinary sigma.
var lunateSigmas = strings.NewReplacer("ϲ", "c", "Ϲ", "c")

// shapeOf returns what a character looks like, or "" if it does not tell names apart.
func shapeOf(r rune) string {
	for _, variant := range []rune{r, unicode.ToUpper(r), unicode.ToLower(r)} {
		if shape, found := shapes[variant]; found {
			return shape
		}
	}
	isInvisible := unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	if isInvisible || !unicode.In(r, unicode.L, unicode.M, unicode.N) {
		return ""
	}
	return string(unicode.ToLower(r))
}

// shapes has, for each character in lookAlikes, what it looks like.
var shapes = func() map[rune]string {
	all := map[rune]string{}
	for shape, characters := range lookAlikes {
		for _, r := range characters {
			all[r] = shape
		}
	}
	return all
}()

// lookAlikes has the characters that look like each shape. A letter's other case is implied, unless it is listed too.
// The letters that look like Latin ones include those in the confusables of Unicode Technical Standard #39, version 13.
// Characters that are written from right to left are escaped, so that they do not reorder the line.
var lookAlikes = map[string]string{
	"2":  "ꝚƧϨꙄᒿ",
	"3":  "ꞫȜƷꝪⳌЗӠ𖼻𑣊",
	"4":  "Ꮞ𑢯",
	"5":  "Ƽ𑢻",
	"6":  "ⳒбᏮ𑣕",
	"7":  "𐓒𑣆",
	"8":  "৪੪Ȣ𐌚",
	"9":  "੧୨৭൭ꝮⳊ𑣌𑢬𑣖",
	"a":  "ɑᴀαАᎪᗅꓮ𖽀𐊠",
	"aa": "Ꜳ",
	"ae": "ÆӔ",
	"ao": "Ꜵ",
	"au": "Ꜷ",
	"av": "ꜸꜺ",
	"ay": "Ꜽ",
	"b":  "ʙƄЬᏏᑲᖯꞴΒВᏴᗷꓐ𐊂𐊡𐌁",
	"bl": "Ы",
	"c":  "ᴄꮯⲤСᏟꓚ𑣩𐊢𐌂𐐕𐔜",
	"d":  "ᴅԁᏧᑯꓒᎠᗞᗪꓓ",
	"dz": "ʣ",
	"e":  "ᴇꬲҽΕЕⴹᎬꓰ𑢦𑢮𐊆",
	"f":  "ꜰꬵẝքꞘϜᖴꓝ𑣂𑢢𐊇𐊥𐔥",
	"g":  "ɢɡᶃƍցԌᏀᏳꓖ",
	"h":  "ʜһհᏂΗⲎНᎻᕼꓧ𐋏",
	"j":  "ᴊȷꞲͿЈᎫᒍꓙ",
	"k":  "ᴋĸΚⲔКᏦᛕꓗ𐔘",
	"l":  "1I|ıɪʟƖǀΙⲒІӀꙇᎥⵏᛁꓲⳐᏞᒪꓡԼ𖼨𐊊𐌉𖼖𑢣𑣃𑢲𐐛𐔦\u0661\u06f1\u05d5\u05df\u0627\u07ca",
	"ll": "ǁ\u05f0",
	"lo": "Ю",
	"ls": "ʪ",
	"lz": "ʫ",
	"n":  "ɴոռηΝΠПⲚꓠ𐔓",
	"o": "0०੦૦௦౦೦൦๐໐၀০୦〇ᴏᴑꬽσჿഠဝΟⲞОՕⵔዐଠꓳ𐓂𑣈𑣗𑓐𑣠𑢵𐊒𐊫𐐄𐔖" +
		"\u0665\u06f5\u05e1\u0647\u06be\u06c1\u06d5\u07c0",
	"oe": "Œ",
	"oo": "ꝎꚘ",
	"p":  "ᴘΡⲢРᏢᑭꓑ𐊕",
	"q":  "ԛգզⵕ",
	"r":  "ꭇꭈᴦⲅΓГƦᎡᏒᖇꓣ𐒴𖼵",
	"rn": "MᴍΜϺⲘМᎷᗰᛖꓟ𐊰𐌑𑣣𑜀",
	"s":  "ꜱƽЅՏᏕᏚꓢ𑣁𖼺𐊖𐐠",
	"t":  "ᴛΤⲦТᎢꓔ𖼊𑢼𐊗𐊱𐌕",
	"ts": "ʦ",
	"u":  "ꞟᴜꭎꭒʋυμՍሀᑌꓴ𐓎𖽂𑣘",
	"ue": "ᵫ",
	"v":  "ᴠνѴⴸᏙᐯꛟꓦ𑜆𑣀𖼈𐔝\u05d8\u0667\u06f7",
	"vv": "WɯᴡѡԜաᎳᏔꓪ𑜊𑜎𑜏𑣦",
	"x":  "ᕁᕽꞳΧⲬХⵝᚷꓫ𐊐𐊴𐌗𐔧",
	"y":  "ɣᶌʏỿꭚγყΥⲨУҮᎩᎽꓬ𑣜𖽃𑢤𐊲",
	"z":  "ᴢΖᏃꓜ𑣄𑣥𑢩",

	// Cyrillic letters that look like Greek ones.
	"δ": "Д", "θ": "Ө", "λ": "Л", "φ": "Ф",
	// Kana that look like Han characters, or like each other.
	"一": "ー", "二": "ニ", "八": "ハ", "力": "カ", "卜": "ト", "口": "ロ囗", "夕": "タ", "工": "エ", "才": "オ", "千": "チ",
	"へ": "ヘ", "り": "リ",
	// Persian letters that look like Arabic ones.
	"\u064a": "\u06cc\u0649", "\u0643": "\u06a9",
}
