/* spin(times): a loop whose branch is PADDING + 2 bytes into the function. */
	.text
	.globl spin
	.type spin, @function
spin:
1:	.fill PADDING, 1, 0x90
	dec %edi
	jnz 1b
	ret
	.section .note.GNU-stack, "", @progbits
