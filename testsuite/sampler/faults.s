	.file	"faults.c"
	.text
	.p2align 4
	.type	lead_up, @function
lead_up:
.LFB12:
	.cfi_startproc
	movl	$0, -4(%rsp)
	movl	-4(%rsp), %eax
	cmpl	$2999, %eax
	jle	.L3
	ret
	.p2align 4,,10
	.p2align 3
.L3:
	movl	-4(%rsp), %eax
	addl	$1, %eax
	movl	%eax, -4(%rsp)
	movl	-4(%rsp), %eax
	cmpl	$2999, %eax
	jle	.L3
	ret
	.cfi_endproc
.LFE12:
	.size	lead_up, .-lead_up
	.p2align 4
	.type	load, @function
load:
.LFB17:
	.cfi_startproc
	movq	page(%rip), %rax
	movq	(%rax), %rax
	ret
	.cfi_endproc
.LFE17:
	.size	load, .-load
	.p2align 4
	.type	call_page, @function
call_page:
.LFB20:
	.cfi_startproc
	jmp	*page(%rip)
	.cfi_endproc
.LFE20:
	.size	call_page, .-call_page
	.p2align 4
	.type	load_aligned, @function
load_aligned:
.LFB28:
	.cfi_startproc
	movq	page(%rip), %rax
#APP
# 116 "/tmp/wt/sampler/testsuite/sampler/faults.c" 1
	movaps (%rax), %xmm0
# 0 "" 2
#NO_APP
	ret
	.cfi_endproc
.LFE28:
	.size	load_aligned, .-load_aligned
	.p2align 4
	.type	map_and_unmap, @function
map_and_unmap:
.LFB30:
	.cfi_startproc
	pushq	%rbx
	.cfi_def_cfa_offset 16
	.cfi_offset 3, -16
	movq	%rdi, %rbx
	jmp	.L10
	.p2align 4,,10
	.p2align 3
.L11:
	movq	page(%rip), %rdi
	xorl	%r9d, %r9d
	movl	$-1, %r8d
	movl	$50, %ecx
	movl	$1, %edx
	movl	$4096, %esi
	call	mmap@PLT
	xorl	%r9d, %r9d
	movl	$-1, %r8d
	xorl	%edx, %edx
	movq	page(%rip), %rdi
	movl	$50, %ecx
	movl	$4096, %esi
	call	mmap@PLT
.L10:
	movzbl	is_done(%rip), %eax
	testb	%al, %al
	je	.L11
	movq	%rbx, %rax
	popq	%rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
.LFE30:
	.size	map_and_unmap, .-map_and_unmap
	.p2align 4
	.type	recover, @function
recover:
.LFB11:
	.cfi_startproc
	subq	$8, %rsp
	.cfi_def_cfa_offset 16
	movl	%edi, %esi
	movq	%fs:0, %rax
	leaq	recovery@tpoff(%rax), %rdi
	call	siglongjmp@PLT
	.cfi_endproc
.LFE11:
	.size	recover, .-recover
	.p2align 4
	.type	attempt, @function
attempt:
.LFB13:
	.cfi_startproc
	pushq	%rbx
	.cfi_def_cfa_offset 16
	.cfi_offset 3, -16
	xorl	%esi, %esi
	subq	$16, %rsp
	.cfi_def_cfa_offset 32
	movq	%fs:0, %rax
	movq	%rdi, 8(%rsp)
	leaq	recovery@tpoff(%rax), %rdi
	call	__sigsetjmp@PLT
	movl	%eax, %ebx
	testl	%eax, %eax
	jne	.L15
	call	lead_up
	movq	8(%rsp), %rax
	call	*%rax
.L15:
	addq	$16, %rsp
	.cfi_def_cfa_offset 16
	movl	%ebx, %eax
	popq	%rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
.LFE13:
	.size	attempt, .-attempt
	.section	.text.unlikely,"ax",@progbits
	.type	trap, @function
trap:
.LFB26:
	.cfi_startproc
	ud2
	.cfi_endproc
.LFE26:
	.size	trap, .-trap
	.text
	.p2align 4
	.type	divide_badly, @function
divide_badly:
.LFB22:
	.cfi_startproc
	movl	turn.3(%rip), %eax
	addl	$1, %eax
	movl	%eax, turn.3(%rip)
	imull	$-1431655765, %eax, %eax
	addl	$715827882, %eax
	cmpl	$1431655764, %eax
	ja	.L21
	movl	zero.2(%rip), %ecx
	movl	$7, %eax
	xorl	%edx, %edx
	idivl	%ecx
	movl	%eax, zero.2(%rip)
	ret
	.p2align 4,,10
	.p2align 3
.L21:
	movslq	turn.3(%rip), %rax
	movq	%rax, %rdx
	imulq	$1431655766, %rax, %rax
	movl	%edx, %ecx
	sarl	$31, %ecx
	shrq	$32, %rax
	subl	%ecx, %eax
	leal	(%rax,%rax,2), %eax
	subl	%eax, %edx
	cmpl	$1, %edx
	je	.L24
	xorl	%eax, %eax
	movl	$2, %edx
#APP
# 83 "/tmp/wt/sampler/testsuite/sampler/faults.c" 1
	divq %rdx
# 0 "" 2
#NO_APP
	ret
	.p2align 4,,10
	.p2align 3
.L24:
	movl	least.1(%rip), %eax
	movl	minus_one.0(%rip), %ecx
	cltd
	idivl	%ecx
	movl	%eax, zero.2(%rip)
	ret
	.cfi_endproc
.LFE22:
	.size	divide_badly, .-divide_badly
	.p2align 4
	.type	divide_floats, @function
divide_floats:
.LFB24:
	.cfi_startproc
	subq	$8, %rsp
	.cfi_def_cfa_offset 16
	movl	$61, %edi
	call	feclearexcept@PLT
	movl	$4, %edi
	call	feenableexcept@PLT
	call	lead_up
	movl	turn.6(%rip), %eax
	addl	$1, %eax
	movl	%eax, turn.6(%rip)
	testb	$1, %al
	je	.L26
	movsd	zero.5(%rip), %xmm1
	movsd	.LC0(%rip), %xmm0
	divsd	%xmm1, %xmm0
	movsd	%xmm0, zero.5(%rip)
	addq	$8, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 8
	ret
	.p2align 4,,10
	.p2align 3
.L26:
	.cfi_restore_state
	fldt	long_zero.4(%rip)
	fld1
	fdivp	%st, %st(1)
	fstpt	long_zero.4(%rip)
	addq	$8, %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
.LFE24:
	.size	divide_floats, .-divide_floats
	.section	.rodata.str1.1,"aMS",@progbits,1
.LC3:
	.string	"line %d: %s\n"
	.text
	.p2align 4
	.type	check_that.part.0, @function
check_that.part.0:
.LFB37:
	.cfi_startproc
	subq	$8, %rsp
	.cfi_def_cfa_offset 16
	movq	%rdi, %rcx
	movq	stderr(%rip), %rdi
	movl	%esi, %edx
	xorl	%eax, %eax
	leaq	.LC3(%rip), %rsi
	call	fprintf@PLT
	movl	$1, %edi
	call	_exit@PLT
	.cfi_endproc
.LFE37:
	.size	check_that.part.0, .-check_that.part.0
	.section	.rodata.str1.1
.LC4:
	.string	"memory != MAP_FAILED"
	.text
	.p2align 4
	.type	map.part.0, @function
map.part.0:
.LFB38:
	.cfi_startproc
	subq	$8, %rsp
	.cfi_def_cfa_offset 16
	movq	stderr(%rip), %rdi
	xorl	%eax, %eax
	leaq	.LC4(%rip), %rcx
	movl	$46, %edx
	leaq	.LC3(%rip), %rsi
	call	fprintf@PLT
	movl	$1, %edi
	call	_exit@PLT
	.cfi_endproc
.LFE38:
	.size	map.part.0, .-map.part.0
	.section	.rodata.str1.1
.LC5:
	.string	"r"
.LC6:
	.string	"/proc/self/maps"
.LC7:
	.string	"[vvar]"
.LC8:
	.string	"page"
	.text
	.p2align 4
	.type	device_memory, @function
device_memory:
.LFB33:
	.cfi_startproc
	pushq	%r12
	.cfi_def_cfa_offset 16
	.cfi_offset 12, -16
	leaq	.LC5(%rip), %rsi
	leaq	.LC6(%rip), %rdi
	pushq	%rbp
	.cfi_def_cfa_offset 24
	.cfi_offset 6, -24
	leaq	.LC7(%rip), %r12
	pushq	%rbx
	.cfi_def_cfa_offset 32
	.cfi_offset 3, -32
	subq	$4128, %rsp
	.cfi_def_cfa_offset 4160
	call	fopen@PLT
	movq	%rax, %rbx
	jmp	.L35
.L36:
	leaq	32(%rsp), %rbp
	movq	%rbx, %rdx
	movl	$4096, %esi
	movq	%rbp, %rdi
	call	fgets@PLT
	testq	%rax, %rax
	je	.L40
	movq	%r12, %rsi
	movq	%rbp, %rdi
	call	strstr@PLT
	testq	%rax, %rax
	jne	.L55
.L35:
	movq	page(%rip), %rax
	testq	%rax, %rax
	je	.L36
.L40:
	movq	page(%rip), %rax
	testq	%rax, %rax
	je	.L56
	leaq	16(%rsp), %rbx
	movl	$3, %edi
	movabsq	$4835703278458516699, %r12
	movq	%rbx, %rsi
	call	clock_gettime@PLT
	movq	24(%rsp), %rcx
	imulq	$1000, 16(%rsp), %rsi
	movq	%rcx, %rax
	sarq	$63, %rcx
	imulq	%r12
	movq	%rdx, %rax
	sarq	$18, %rax
	subq	%rcx, %rax
	leaq	150(%rsi,%rax), %rbp
.L41:
	movq	%rbx, %rsi
	movl	$3, %edi
	call	clock_gettime@PLT
	movq	24(%rsp), %rcx
	imulq	$1000, 16(%rsp), %rsi
	movq	%rcx, %rax
	sarq	$63, %rcx
	imulq	%r12
	movq	%rdx, %rax
	sarq	$18, %rax
	subq	%rcx, %rax
	addq	%rax, %rsi
	cmpq	%rsi, %rbp
	jle	.L57
	movl	$20, %ecx
.L45:
	movl	$300, %eax
	jmp	.L44
	.p2align 4,,10
	.p2align 3
.L42:
	movq	page(%rip), %rdx
	movq	(%rdx), %rdx
	subl	$1, %eax
	je	.L58
.L44:
	movl	$0, 12(%rsp)
	movl	12(%rsp), %edx
	cmpl	$9, %edx
	jg	.L42
.L43:
	movl	12(%rsp), %edx
	addl	$1, %edx
	movl	%edx, 12(%rsp)
	movl	12(%rsp), %edx
	cmpl	$9, %edx
	jle	.L43
	movq	page(%rip), %rdx
	movq	(%rdx), %rdx
	subl	$1, %eax
	jne	.L44
.L58:
	subl	$1, %ecx
	jne	.L45
	jmp	.L41
.L57:
	addq	$4128, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 32
	popq	%rbx
	.cfi_def_cfa_offset 24
	popq	%rbp
	.cfi_def_cfa_offset 16
	popq	%r12
	.cfi_def_cfa_offset 8
	ret
.L55:
	.cfi_restore_state
	movl	$16, %edx
	xorl	%esi, %esi
	movq	%rbp, %rdi
	call	strtoul@PLT
	movq	%rax, page(%rip)
	jmp	.L35
.L56:
	movl	$165, %esi
	leaq	.LC8(%rip), %rdi
	call	check_that.part.0
	.cfi_endproc
.LFE33:
	.size	device_memory, .-device_memory
	.section	.rodata.str1.8,"aMS",@progbits,1
	.align 8
.LC9:
	.string	"pthread_create(&thread, NULL, map_and_unmap, NULL) == 0"
	.text
	.p2align 4
	.type	racing_unmap, @function
racing_unmap:
.LFB31:
	.cfi_startproc
	pushq	%r14
	.cfi_def_cfa_offset 16
	.cfi_offset 14, -16
	xorl	%r9d, %r9d
	xorl	%edi, %edi
	movl	$-1, %r8d
	pushq	%r13
	.cfi_def_cfa_offset 24
	.cfi_offset 13, -24
	movl	$34, %ecx
	movl	$1, %edx
	movl	$4096, %esi
	pushq	%r12
	.cfi_def_cfa_offset 32
	.cfi_offset 12, -32
	pushq	%rbp
	.cfi_def_cfa_offset 40
	.cfi_offset 6, -40
	pushq	%rbx
	.cfi_def_cfa_offset 48
	.cfi_offset 3, -48
	subq	$176, %rsp
	.cfi_def_cfa_offset 224
	call	mmap@PLT
	cmpq	$-1, %rax
	je	.L67
	movq	%rax, page(%rip)
	leaq	24(%rsp), %rdi
	xorl	%eax, %eax
	xorl	%edx, %edx
	movl	$18, %ecx
	leaq	16(%rsp), %r12
	rep stosq
	movq	%r12, %rsi
	leaq	recover(%rip), %rax
	movl	$11, %edi
	movq	%rax, 16(%rsp)
	movl	$1073741824, 152(%rsp)
	call	sigaction@PLT
	xorl	%ecx, %ecx
	xorl	%esi, %esi
	leaq	8(%rsp), %rdi
	leaq	map_and_unmap(%rip), %rdx
	call	pthread_create@PLT
	testl	%eax, %eax
	jne	.L68
	movq	%r12, %rsi
	movl	$3, %edi
	movabsq	$4835703278458516699, %r13
	call	clock_gettime@PLT
	movq	24(%rsp), %rcx
	imulq	$1000, 16(%rsp), %rsi
	leaq	load(%rip), %rbp
	movq	%rcx, %rax
	sarq	$63, %rcx
	imulq	%r13
	sarq	$18, %rdx
	subq	%rcx, %rdx
	leaq	300(%rsi,%rdx), %r14
	.p2align 4,,10
	.p2align 3
.L62:
	movq	%r12, %rsi
	movl	$3, %edi
	call	clock_gettime@PLT
	movq	24(%rsp), %rcx
	imulq	$1000, 16(%rsp), %rsi
	movq	%rcx, %rax
	sarq	$63, %rcx
	imulq	%r13
	sarq	$18, %rdx
	subq	%rcx, %rdx
	addq	%rdx, %rsi
	cmpq	%rsi, %r14
	jle	.L69
	movl	$20, %ebx
	.p2align 4,,10
	.p2align 3
.L63:
	movq	%rbp, %rdi
	call	attempt
	subl	$1, %ebx
	jne	.L63
	jmp	.L62
.L69:
	movl	$1, %eax
	xchgb	is_done(%rip), %al
	xorl	%esi, %esi
	movq	8(%rsp), %rdi
	call	pthread_join@PLT
	addq	$176, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 48
	popq	%rbx
	.cfi_def_cfa_offset 40
	popq	%rbp
	.cfi_def_cfa_offset 32
	popq	%r12
	.cfi_def_cfa_offset 24
	popq	%r13
	.cfi_def_cfa_offset 16
	popq	%r14
	.cfi_def_cfa_offset 8
	ret
.L67:
	.cfi_restore_state
	call	map.part.0
.L68:
	movl	$139, %esi
	leaq	.LC9(%rip), %rdi
	call	check_that.part.0
	.cfi_endproc
.LFE31:
	.size	racing_unmap, .-racing_unmap
	.section	.rodata.str1.8
	.align 8
.LC10:
	.string	"counters[0] == rounds && counters[100] == rounds % 2"
	.text
	.p2align 4
	.type	shared_memory, @function
shared_memory:
.LFB32:
	.cfi_startproc
	pushq	%r15
	.cfi_def_cfa_offset 16
	.cfi_offset 15, -16
	xorl	%r9d, %r9d
	xorl	%edi, %edi
	movl	$-1, %r8d
	pushq	%r14
	.cfi_def_cfa_offset 24
	.cfi_offset 14, -24
	movl	$33, %ecx
	movl	$3, %edx
	movl	$4096, %esi
	pushq	%r13
	.cfi_def_cfa_offset 32
	.cfi_offset 13, -32
	pushq	%r12
	.cfi_def_cfa_offset 40
	.cfi_offset 12, -40
	pushq	%rbp
	.cfi_def_cfa_offset 48
	.cfi_offset 6, -48
	pushq	%rbx
	.cfi_def_cfa_offset 56
	.cfi_offset 3, -56
	subq	$40, %rsp
	.cfi_def_cfa_offset 96
	call	mmap@PLT
	cmpq	$-1, %rax
	je	.L78
	leaq	16(%rsp), %rsi
	movl	$3, %edi
	movq	%rax, %r14
	xorl	%ebx, %ebx
	movabsq	$4835703278458516699, %r13
	movq	%rsi, 8(%rsp)
	call	clock_gettime@PLT
	movq	24(%rsp), %rsi
	imulq	$1000, 16(%rsp), %rdi
	movq	%rsi, %rax
	sarq	$63, %rsi
	imulq	%r13
	sarq	$18, %rdx
	subq	%rsi, %rdx
	leaq	150(%rdi,%rdx), %r15
	.p2align 4,,10
	.p2align 3
.L72:
	movq	8(%rsp), %rsi
	movl	$3, %edi
	call	clock_gettime@PLT
	movq	24(%rsp), %rsi
	imulq	$1000, 16(%rsp), %rdi
	movq	%rsi, %rax
	sarq	$63, %rsi
	imulq	%r13
	sarq	$18, %rdx
	subq	%rsi, %rdx
	addq	%rdx, %rdi
	cmpq	%rdi, %r15
	jle	.L79
	leaq	20(%rbx), %r12
	movl	$6400, %ebp
	jmp	.L74
	.p2align 4,,10
	.p2align 3
.L80:
	movq	%rbx, %rdx
	shrq	$63, %rdx
	leaq	(%rbx,%rdx), %rax
	movq	800(%r14), %rsi
	andl	$1, %eax
	subq	%rdx, %rax
	cmpq	%rax, %rsi
	jne	.L73
	cmpq	%rbx, %r12
	je	.L72
.L74:
	call	lead_up
	lock addq	$1, (%r14)
#APP
# 149 "/tmp/wt/sampler/testsuite/sampler/faults.c" 1
	btcq %rbp, (%r14)
# 0 "" 2
#NO_APP
	addq	$1, %rbx
	movq	(%r14), %rax
	cmpq	%rbx, %rax
	je	.L80
.L73:
	movq	stderr(%rip), %rdi
	leaq	.LC10(%rip), %rcx
	movl	$154, %edx
	xorl	%eax, %eax
	leaq	.LC3(%rip), %rsi
	call	fprintf@PLT
	movl	$1, %edi
	call	_exit@PLT
.L79:
	addq	$40, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 56
	popq	%rbx
	.cfi_def_cfa_offset 48
	popq	%rbp
	.cfi_def_cfa_offset 40
	popq	%r12
	.cfi_def_cfa_offset 32
	popq	%r13
	.cfi_def_cfa_offset 24
	popq	%r14
	.cfi_def_cfa_offset 16
	popq	%r15
	.cfi_def_cfa_offset 8
	ret
.L78:
	.cfi_restore_state
	call	map.part.0
	.cfi_endproc
.LFE32:
	.size	shared_memory, .-shared_memory
	.section	.rodata.str1.1
.LC11:
	.string	"attempt(action) == number"
	.text
	.p2align 4
	.type	expect_each_time, @function
expect_each_time:
.LFB15:
	.cfi_startproc
	pushq	%r15
	.cfi_def_cfa_offset 16
	.cfi_offset 15, -16
	xorl	%eax, %eax
	movl	$18, %ecx
	xorl	%edx, %edx
	pushq	%r14
	.cfi_def_cfa_offset 24
	.cfi_offset 14, -24
	movabsq	$4835703278458516699, %r14
	pushq	%r13
	.cfi_def_cfa_offset 32
	.cfi_offset 13, -32
	pushq	%r12
	.cfi_def_cfa_offset 40
	.cfi_offset 12, -40
	movq	%rsi, %r12
	pushq	%rbp
	.cfi_def_cfa_offset 48
	.cfi_offset 6, -48
	movl	%edi, %ebp
	pushq	%rbx
	.cfi_def_cfa_offset 56
	.cfi_offset 3, -56
	subq	$168, %rsp
	.cfi_def_cfa_offset 224
	leaq	8(%rsp), %rdi
	movq	%rsp, %r13
	rep stosq
	movq	%r13, %rsi
	leaq	recover(%rip), %rax
	movl	%ebp, %edi
	movq	%rax, (%rsp)
	movl	$1073741824, 136(%rsp)
	call	sigaction@PLT
	movq	%r13, %rsi
	movl	$3, %edi
	call	clock_gettime@PLT
	movq	8(%rsp), %rcx
	imulq	$1000, (%rsp), %rsi
	movq	%rcx, %rax
	sarq	$63, %rcx
	imulq	%r14
	sarq	$18, %rdx
	subq	%rcx, %rdx
	leaq	150(%rsi,%rdx), %r15
	.p2align 4,,10
	.p2align 3
.L82:
	movq	%r13, %rsi
	movl	$3, %edi
	call	clock_gettime@PLT
	movq	8(%rsp), %rcx
	imulq	$1000, (%rsp), %rsi
	movq	%rcx, %rax
	sarq	$63, %rcx
	imulq	%r14
	sarq	$18, %rdx
	subq	%rcx, %rdx
	addq	%rdx, %rsi
	cmpq	%rsi, %r15
	jle	.L88
	movl	$20, %ebx
	jmp	.L84
	.p2align 4,,10
	.p2align 3
.L83:
	subl	$1, %ebx
	je	.L82
.L84:
	movq	%r12, %rdi
	call	attempt
	cmpl	%ebp, %eax
	je	.L83
	movq	stderr(%rip), %rdi
	leaq	.LC11(%rip), %rcx
	movl	$41, %edx
	xorl	%eax, %eax
	leaq	.LC3(%rip), %rsi
	call	fprintf@PLT
	movl	$1, %edi
	call	_exit@PLT
.L88:
	addq	$168, %rsp
	.cfi_def_cfa_offset 56
	popq	%rbx
	.cfi_def_cfa_offset 48
	popq	%rbp
	.cfi_def_cfa_offset 40
	popq	%r12
	.cfi_def_cfa_offset 32
	popq	%r13
	.cfi_def_cfa_offset 24
	popq	%r14
	.cfi_def_cfa_offset 16
	popq	%r15
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
.LFE15:
	.size	expect_each_time, .-expect_each_time
	.p2align 4
	.type	misaligned_vector, @function
misaligned_vector:
.LFB29:
	.cfi_startproc
	subq	$8, %rsp
	.cfi_def_cfa_offset 16
	xorl	%r9d, %r9d
	xorl	%edi, %edi
	movl	$-1, %r8d
	movl	$34, %ecx
	movl	$1, %edx
	movl	$4096, %esi
	call	mmap@PLT
	cmpq	$-1, %rax
	je	.L92
	addq	$1, %rax
	leaq	load_aligned(%rip), %rsi
	movl	$11, %edi
	movq	%rax, page(%rip)
	addq	$8, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 8
	jmp	expect_each_time
.L92:
	.cfi_restore_state
	call	map.part.0
	.cfi_endproc
.LFE29:
	.size	misaligned_vector, .-misaligned_vector
	.p2align 4
	.type	illegal_instruction, @function
illegal_instruction:
.LFB27:
	.cfi_startproc
	leaq	trap(%rip), %rsi
	movl	$4, %edi
	jmp	expect_each_time
	.cfi_endproc
.LFE27:
	.size	illegal_instruction, .-illegal_instruction
	.p2align 4
	.type	floating_point_trap, @function
floating_point_trap:
.LFB25:
	.cfi_startproc
	leaq	divide_floats(%rip), %rsi
	movl	$8, %edi
	jmp	expect_each_time
	.cfi_endproc
.LFE25:
	.size	floating_point_trap, .-floating_point_trap
	.p2align 4
	.type	division, @function
division:
.LFB23:
	.cfi_startproc
	leaq	divide_badly(%rip), %rsi
	movl	$8, %edi
	jmp	expect_each_time
	.cfi_endproc
.LFE23:
	.size	division, .-division
	.p2align 4
	.type	wild_call, @function
wild_call:
.LFB21:
	.cfi_startproc
	subq	$8, %rsp
	.cfi_def_cfa_offset 16
	xorl	%r9d, %r9d
	xorl	%edx, %edx
	xorl	%edi, %edi
	movl	$-1, %r8d
	movl	$34, %ecx
	movl	$4096, %esi
	call	mmap@PLT
	cmpq	$-1, %rax
	je	.L99
	movq	%rax, page(%rip)
	leaq	call_page(%rip), %rsi
	movl	$11, %edi
	addq	$8, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 8
	jmp	expect_each_time
.L99:
	.cfi_restore_state
	call	map.part.0
	.cfi_endproc
.LFE21:
	.size	wild_call, .-wild_call
	.p2align 4
	.type	past_end_of_file, @function
past_end_of_file:
.LFB19:
	.cfi_startproc
	subq	$8, %rsp
	.cfi_def_cfa_offset 16
	call	tmpfile@PLT
	movq	%rax, %rdi
	call	fileno@PLT
	xorl	%r9d, %r9d
	xorl	%edi, %edi
	movl	$1, %ecx
	movl	%eax, %r8d
	movl	$1, %edx
	movl	$4096, %esi
	call	mmap@PLT
	cmpq	$-1, %rax
	je	.L103
	movq	%rax, page(%rip)
	leaq	load(%rip), %rsi
	movl	$7, %edi
	addq	$8, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 8
	jmp	expect_each_time
.L103:
	.cfi_restore_state
	call	map.part.0
	.cfi_endproc
.LFE19:
	.size	past_end_of_file, .-past_end_of_file
	.p2align 4
	.type	guard_page, @function
guard_page:
.LFB18:
	.cfi_startproc
	pushq	%rbx
	.cfi_def_cfa_offset 16
	.cfi_offset 3, -16
	xorl	%r9d, %r9d
	xorl	%edi, %edi
	movl	$-1, %r8d
	movl	$34, %ecx
	movl	$1, %edx
	movl	$8192, %esi
	call	mmap@PLT
	cmpq	$-1, %rax
	je	.L107
	movq	%rax, %rbx
	leaq	4096(%rax), %rdi
	movl	$4096, %esi
	xorl	%edx, %edx
	call	mprotect@PLT
	addq	$4093, %rbx
	movl	$11, %edi
	leaq	load(%rip), %rsi
	movq	%rbx, page(%rip)
	popq	%rbx
	.cfi_remember_state
	.cfi_def_cfa_offset 8
	jmp	expect_each_time
.L107:
	.cfi_restore_state
	call	map.part.0
	.cfi_endproc
.LFE18:
	.size	guard_page, .-guard_page
	.section	.rodata.str1.1
.LC12:
	.string	"guard_page"
.LC13:
	.string	"argc == 2"
.LC14:
	.string	"past_end_of_file"
.LC15:
	.string	"wild_call"
.LC16:
	.string	"division"
.LC17:
	.string	"floating_point_trap"
.LC18:
	.string	"illegal_instruction"
.LC19:
	.string	"misaligned_vector"
.LC20:
	.string	"racing_unmap"
.LC21:
	.string	"shared_memory"
.LC22:
	.string	"device_memory"
.LC23:
	.string	"scenarios->name"
	.section	.text.startup,"ax",@progbits
	.p2align 4
	.globl	main
	.type	main, @function
main:
.LFB34:
	.cfi_startproc
	pushq	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset 6, -16
	pushq	%rbx
	.cfi_def_cfa_offset 24
	.cfi_offset 3, -24
	subq	$184, %rsp
	.cfi_def_cfa_offset 208
	cmpl	$2, %edi
	jne	.L116
	leaq	guard_page(%rip), %rax
	pxor	%xmm0, %xmm0
	movq	8(%rsi), %rbp
	movq	%rsp, %rbx
	movq	%rax, 8(%rsp)
	leaq	.LC14(%rip), %rax
	leaq	.LC12(%rip), %rdi
	movq	%rax, 16(%rsp)
	leaq	past_end_of_file(%rip), %rax
	movq	%rax, 24(%rsp)
	leaq	.LC15(%rip), %rax
	movq	%rax, 32(%rsp)
	leaq	wild_call(%rip), %rax
	movq	%rax, 40(%rsp)
	leaq	.LC16(%rip), %rax
	movq	%rax, 48(%rsp)
	leaq	division(%rip), %rax
	movq	%rax, 56(%rsp)
	leaq	.LC17(%rip), %rax
	movq	%rax, 64(%rsp)
	leaq	floating_point_trap(%rip), %rax
	movq	%rax, 72(%rsp)
	leaq	.LC18(%rip), %rax
	movq	%rax, 80(%rsp)
	leaq	illegal_instruction(%rip), %rax
	movq	%rax, 88(%rsp)
	leaq	.LC19(%rip), %rax
	movq	%rax, 96(%rsp)
	leaq	misaligned_vector(%rip), %rax
	movq	%rax, 104(%rsp)
	leaq	.LC20(%rip), %rax
	movq	%rax, 112(%rsp)
	leaq	racing_unmap(%rip), %rax
	movq	%rax, 120(%rsp)
	leaq	.LC21(%rip), %rax
	movq	%rax, 128(%rsp)
	leaq	shared_memory(%rip), %rax
	movq	%rax, 136(%rsp)
	leaq	.LC22(%rip), %rax
	movq	%rax, 144(%rsp)
	leaq	device_memory(%rip), %rax
	movq	%rdi, (%rsp)
	movq	%rax, 152(%rsp)
	movaps	%xmm0, 160(%rsp)
	jmp	.L110
	.p2align 4,,10
	.p2align 3
.L112:
	movq	16(%rbx), %rdi
	addq	$16, %rbx
	testq	%rdi, %rdi
	je	.L111
.L110:
	movq	%rbp, %rsi
	call	strcmp@PLT
	testl	%eax, %eax
	jne	.L112
	call	*8(%rbx)
	addq	$184, %rsp
	.cfi_remember_state
	.cfi_def_cfa_offset 24
	xorl	%eax, %eax
	popq	%rbx
	.cfi_def_cfa_offset 16
	popq	%rbp
	.cfi_def_cfa_offset 8
	ret
.L116:
	.cfi_restore_state
	movl	$174, %esi
	leaq	.LC13(%rip), %rdi
	call	check_that.part.0
.L111:
	movl	$60, %esi
	leaq	.LC23(%rip), %rdi
	call	check_that.part.0
	.cfi_endproc
.LFE34:
	.size	main, .-main
	.data
	.align 4
	.type	minus_one.0, @object
	.size	minus_one.0, 4
minus_one.0:
	.long	-1
	.align 4
	.type	least.1, @object
	.size	least.1, 4
least.1:
	.long	-2147483648
	.local	zero.2
	.comm	zero.2,4,4
	.local	turn.3
	.comm	turn.3,4,4
	.local	long_zero.4
	.comm	long_zero.4,16,16
	.local	zero.5
	.comm	zero.5,8,8
	.local	turn.6
	.comm	turn.6,4,4
	.local	is_done
	.comm	is_done,1,1
	.local	page
	.comm	page,8,8
	.section	.tbss,"awT",@nobits
	.align 8
	.type	recovery, @object
	.size	recovery, 200
recovery:
	.zero	200
	.section	.rodata.cst8,"aM",@progbits,8
	.align 8
.LC0:
	.long	0
	.long	1072693248
	.ident	"GCC: (Debian 12.2.0-14+deb12u1) 12.2.0"
	.section	.note.GNU-stack,"",@progbits
