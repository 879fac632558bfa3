#include "textflag.h"

// func markBusyAVX2(set *uint8, entities *entityIndex, bytes int, changes *changeSet)
TEXT ·markBusyAVX2(SB), NOSPLIT, $0-32
	MOVQ     set+0(FP), DI
	MOVQ     entities+8(FP), SI
	MOVQ     bytes+16(FP), CX
	MOVQ     changes+24(FP), BX
	VPCMPEQD Y7, Y7, Y7
	VPSRLD   $1, Y7, Y6 // all but pendingBit
	VPXOR    Y5, Y5, Y5

eight:
	VMOVDQU    (SI), Y0
	VPAND      Y6, Y0, Y1
	VMOVDQA    Y7, Y2
	VPXOR      Y3, Y3, Y3
	VPGATHERDD Y2, (BX)(Y1*4), Y3
	VPSUBD     Y3, Y5, Y3 // negative if the entity has changed
	VPOR       Y3, Y0, Y0
	VMOVMSKPS  Y0, AX
	MOVB       AX, (DI)
	ADDQ       $32, SI
	INCQ       DI
	DECQ       CX
	JNZ        eight
	VZEROUPPER
	RET
