; Every kind of debug node and record is printed as LLVM prints it, whatever the order of its fields.
; RUN: %{same-as-llvm}

@g = global i32 0, !dbg !DIGlobalVariableExpression(var: !20, expr: !DIExpression(DW_OP_constu, 4, DW_OP_stack_value))

define void @f(i32 %x) !dbg !5 {
  %slot = alloca i32, !DIAssignID !9
    #dbg_assign(i32 poison, !7, !DIExpression(), !9, ptr %slot, !DIExpression(DW_OP_plus_uconst, 0), !8)
    #dbg_declare(ptr %slot, !7, !DIExpression(DW_OP_LLVM_fragment, 0, 8), !8)
    #dbg_value(!DIArgList(i32 %x, i32 %later), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_minus,
               DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_stack_value), !8)
    #dbg_value(!{}, !7, !DIExpression(), !DILocation(scope: !11, inlinedAt: !8, isImplicitCode: true, atomGroup: 5000000000, atomRank: 1))
    #dbg_label(!DILabel(scope: !5, name: "l", file: !2, line: 3, column: 2, isArtificial: true, coroSuspendIdx: 0), !8)
  %later = add i32 %x, 1, !dbg !8
  ret void, !dbg !DILocation(column: 2, line: 1, scope: !10)
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!all = !{!21, !22, !23, !24, !25, !26, !27, !28, !29, !30, !31, !32, !33, !34, !35, !36, !37, !38, !39, !40, !41, !42}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(file: !2, language: DW_LANG_C11, producer: "p", flags: "-g", splitDebugFilename: "a.dwo",
  emissionKind: FullDebug, macros: !{!40}, dwoId: 18446744073709551615, splitDebugInlining: false,
  debugInfoForProfiling: true, nameTableKind: None, rangesBaseAddress: true, sysroot: "/", sdk: "s")
!2 = !DIFile(filename: "a.c", directory: "", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "")
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed, flags: DIFlagBigEndian)
!4 = !DISubroutineType(types: !{null, !3}, cc: DW_CC_nocall, flags: DIFlagLValueReference)
!5 = distinct !DISubprogram(name: "f", linkageName: "_f", file: !2, line: 1, type: !4, scopeLine: 2, unit: !1,
  flags: DIFlagPrototyped | DIFlagPublic | DIFlagVirtualInheritance | 2097152, spFlags: DISPFlagDefinition | DISPFlagOptimized,
  retainedNodes: !{!7}, declaration: !6, thrownTypes: !{!3}, templateParams: !{!33}, keyInstructions: true)
!6 = !DISubprogram(name: "f", scope: !23, containingType: !23, thisAdjustment: -8, spFlags: DISPFlagVirtual, targetFuncName: "t")
!7 = !DILocalVariable(name: "x", arg: 1, scope: !5, file: !2, line: 1, type: !3, flags: DIFlagArtificial, align: 32)
!8 = !DILocation(line: 0, scope: !5)
!9 = distinct !DIAssignID()
!10 = distinct !DILexicalBlock(scope: !5, file: !2, line: 1, column: 7)
!11 = !DILexicalBlockFile(scope: !10, discriminator: 0)
!20 = distinct !DIGlobalVariable(name: "g", scope: !1, type: !3, isLocal: true, align: 8)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64, dwarfAddressSpace: 0)
!22 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !21, ptrAuthKey: 2, ptrAuthExtraDiscriminator: 7)
!23 = !DICompositeType(tag: DW_TAG_class_type, name: "C", file: !2, size: 64, elements: !{!24}, identifier: "_C",
  runtimeLang: DW_LANG_ObjC, vtableHolder: !23, num_extra_inhabitants: 3)
!24 = !DIDerivedType(tag: DW_TAG_member, name: "m", scope: !42, baseType: !3, size: 3, offset: 5, flags: DIFlagBitField, extraData: i64 0)
!25 = !DICompositeType(tag: DW_TAG_array_type, baseType: !3, elements: !{!26}, rank: 0, dataLocation: !DIExpression(DW_OP_deref))
!26 = !DISubrange(count: -1, lowerBound: 0, stride: !7)
!27 = !DIGenericSubrange(count: 4, lowerBound: -2, stride: !DIExpression(DW_OP_push_object_address))
!28 = !DIEnumerator(name: "big", value: 340282366920938463463374607431768211455, isUnsigned: true)
!29 = !DICompositeType(tag: DW_TAG_enumeration_type, elements: !{!DIEnumerator(name: "", value: -1)}, enumKind: DW_APPLE_ENUM_KIND_Open)
!30 = !DIStringType(name: "s", stringLength: !7, size: 8, encoding: DW_ATE_ASCII)
!31 = !DIFixedPointType(name: "q", size: 32, encoding: DW_ATE_signed_fixed, kind: Decimal, factor: -2)
!32 = !DISubrangeType(name: "r", size: 8, baseType: !3, lowerBound: i64 0, upperBound: i64 7)
!33 = !DITemplateTypeParameter(name: "T", type: null, defaulted: true)
!34 = !DITemplateValueParameter(tag: DW_TAG_GNU_template_template_param, name: "V", value: !"v")
!35 = !DINamespace(scope: null, exportSymbols: true)
!36 = !DIModule(scope: !35, name: "M", configMacros: "-D", includePath: "/", apinotes: "n", file: !2, line: 1, isDecl: true)
!37 = !DICommonBlock(scope: !5, name: "c", file: !2, line: 2)
!38 = !DIObjCProperty(name: "p", file: !2, line: 1, setter: "x", getter: "x", attributes: 7, type: !3)
!39 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !1, entity: !36, file: !2, line: 4)
!40 = !DIMacroFile(file: !2, nodes: !{!DIMacro(type: DW_MACINFO_define, line: 1, name: "A", value: "1")})
!41 = !GenericDINode(tag: 3, header: "h", operands: {!3, null})
!42 = !DICompositeType(tag: DW_TAG_class_type, name: "the same class again", flags: DIFlagFwdDecl, identifier: "_C")
