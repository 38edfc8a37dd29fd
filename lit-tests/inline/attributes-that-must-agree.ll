; RUN: opt -S -passes=inline -verify-each %s | FileCheck %s

declare void @unknown()
declare i1 @again() memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @take_vector(<8 x float>)

define void @endless_into_mustprogress_callee() {
entry:
  br label %loop
loop:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A loop that may run for ever cannot enter a function that must make progress.
; CHECK-LABEL: define {{.*}}@endless_into_mustprogress(
; CHECK: @endless_into_mustprogress_callee(
define void @endless_into_mustprogress() mustprogress {
  call void @endless_into_mustprogress_callee()
  ret void
}

define void @endless_into_plain_callee() {
entry:
  br label %loop
loop:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; It can enter any other.
; CHECK-LABEL: define {{.*}}@endless_into_plain(
; CHECK-NOT: @endless_into_plain_callee(
; CHECK: {{^}}}
define void @endless_into_plain() {
  call void @endless_into_plain_callee()
  ret void
}

define void @mustprogress_loop_callee() mustprogress {
entry:
  br label %loop
loop:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A loop that must make progress can enter either.
; CHECK-LABEL: define {{.*}}@mustprogress_loop(
; CHECK-NOT: @mustprogress_loop_callee(
; CHECK: {{^}}}
define void @mustprogress_loop() mustprogress {
  call void @mustprogress_loop_callee()
  ret void
}

define void @willreturn_loop_callee() willreturn {
entry:
  br label %loop
loop:
  %more = call i1 @again()
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; So can one that is known to end.
; CHECK-LABEL: define {{.*}}@willreturn_loop(
; CHECK-NOT: @willreturn_loop_callee(
; CHECK: {{^}}}
define void @willreturn_loop() mustprogress {
  call void @willreturn_loop_callee()
  ret void
}

define void @branch_into_mustprogress_callee(i1 %c) {
entry:
  br i1 %c, label %more, label %exit
more:
  call void @unknown()
  br label %exit
exit:
  ret void
}

; Branches alone do not run for ever.
; CHECK-LABEL: define {{.*}}@branch_into_mustprogress(
; CHECK-NOT: @branch_into_mustprogress_callee(
; CHECK: {{^}}}
define void @branch_into_mustprogress(i1 %c) mustprogress {
  call void @branch_into_mustprogress_callee(i1 %c)
  ret void
}

define void @more_features_callee() "target-features"="+sse2" {
  call void @unknown()
  ret void
}

; A caller may have more target features than its callee.
; CHECK-LABEL: define {{.*}}@more_features(
; CHECK-NOT: @more_features_callee(
; CHECK: {{^}}}
define void @more_features() "target-features"="+sse2,+avx" {
  call void @more_features_callee()
  ret void
}

define void @vector_under_more_features_callee() "target-features"="+sse2" {
  call void @take_vector(<8 x float> zeroinitializer)
  ret void
}

; But then a vector would be passed in other registers.
; CHECK-LABEL: define {{.*}}@vector_under_more_features(
; CHECK: @vector_under_more_features_callee(
define void @vector_under_more_features() "target-features"="+sse2,+avx" {
  call void @vector_under_more_features_callee()
  ret void
}

define void @vector_under_same_features_callee() "target-features"="+sse2,+avx" {
  call void @take_vector(<8 x float> zeroinitializer)
  ret void
}

; With the same features, it is not.
; CHECK-LABEL: define {{.*}}@vector_under_same_features(
; CHECK-NOT: @vector_under_same_features_callee(
; CHECK: {{^}}}
define void @vector_under_same_features() "target-features"="+sse2,+avx" {
  call void @vector_under_same_features_callee()
  ret void
}

define void @feature_off_in_both_callee() "target-features"="-avx" {
  call void @unknown()
  ret void
}

; A feature that the caller turns off must be off in the callee.
; CHECK-LABEL: define {{.*}}@feature_off_in_both(
; CHECK-NOT: @feature_off_in_both_callee(
; CHECK: {{^}}}
define void @feature_off_in_both() "target-features"="+sse2,-avx" {
  call void @feature_off_in_both_callee()
  ret void
}

define void @feature_off_in_caller_callee() "target-features"="+sse2" {
  call void @unknown()
  ret void
}

; Otherwise the callee may rely on it.
; CHECK-LABEL: define {{.*}}@feature_off_in_caller(
; CHECK: @feature_off_in_caller_callee(
define void @feature_off_in_caller() "target-features"="+sse2,-avx" {
  call void @feature_off_in_caller_callee()
  ret void
}

define void @wide_into_narrow_callee() "min-legal-vector-width"="512" {
  call void @unknown()
  ret void
}

; A caller must keep vectors whole that are as wide as those of the callee.
; CHECK-LABEL: define {{.*}}@wide_into_narrow(
; CHECK: @wide_into_narrow_callee(
define void @wide_into_narrow() "min-legal-vector-width"="128" {
  call void @wide_into_narrow_callee()
  ret void
}

define void @narrow_into_wide_callee() "min-legal-vector-width"="128" {
  call void @unknown()
  ret void
}

; Narrower ones do no harm.
; CHECK-LABEL: define {{.*}}@narrow_into_wide(
; CHECK-NOT: @narrow_into_wide_callee(
; CHECK: {{^}}}
define void @narrow_into_wide() "min-legal-vector-width"="512" {
  call void @narrow_into_wide_callee()
  ret void
}

define void @sanitized_callee_callee() sanitize_address {
  call void @unknown()
  ret void
}

; Code is not moved from under a sanitizer.
; CHECK-LABEL: define {{.*}}@sanitized_callee(
; CHECK: @sanitized_callee_callee(
define void @sanitized_callee() {
  call void @sanitized_callee_callee()
  ret void
}

define void @no_red_zone_in_callee_callee() noredzone {
  call void @unknown()
  ret void
}

; Nor from under an attribute that it relies on.
; CHECK-LABEL: define {{.*}}@no_red_zone_in_callee(
; CHECK: @no_red_zone_in_callee_callee(
define void @no_red_zone_in_callee() {
  call void @no_red_zone_in_callee_callee()
  ret void
}

define void @no_red_zone_in_caller_callee() {
  call void @unknown()
  ret void
}

; The caller may have one that the callee lacks.
; CHECK-LABEL: define {{.*}}@no_red_zone_in_caller(
; CHECK-NOT: @no_red_zone_in_caller_callee(
; CHECK: {{^}}}
define void @no_red_zone_in_caller() noredzone {
  call void @no_red_zone_in_caller_callee()
  ret void
}

define void @stronger_protection_in_callee_callee() sspstrong {
  call void @unknown()
  ret void
}

; Code does not lose its stack protector.
; CHECK-LABEL: define {{.*}}@stronger_protection_in_callee(
; CHECK: @stronger_protection_in_callee_callee(
define void @stronger_protection_in_callee() ssp {
  call void @stronger_protection_in_callee_callee()
  ret void
}

define void @stronger_protection_in_caller_callee() ssp {
  call void @unknown()
  ret void
}

; It may gain a stronger one.
; CHECK-LABEL: define {{.*}}@stronger_protection_in_caller(
; CHECK-NOT: @stronger_protection_in_caller_callee(
; CHECK: {{^}}}
define void @stronger_protection_in_caller() sspstrong {
  call void @stronger_protection_in_caller_callee()
  ret void
}

define void @probes_in_callee_callee() "probe-stack"="inline-asm" {
  call void @unknown()
  ret void
}

; Code does not lose its stack probes.
; CHECK-LABEL: define {{.*}}@probes_in_callee(
; CHECK: @probes_in_callee_callee(
define void @probes_in_callee() {
  call void @probes_in_callee_callee()
  ret void
}

define void @probes_in_caller_callee() {
  call void @unknown()
  ret void
}

; It may gain them.
; CHECK-LABEL: define {{.*}}@probes_in_caller(
; CHECK-NOT: @probes_in_caller_callee(
; CHECK: {{^}}}
define void @probes_in_caller() "probe-stack"="inline-asm" {
  call void @probes_in_caller_callee()
  ret void
}

define void @unknown_string_callee() "mode"="a" {
  call void @unknown()
  ret void
}

; A string attribute of unknown meaning has to be the same in both.
; CHECK-LABEL: define {{.*}}@unknown_string(
; CHECK: @unknown_string_callee(
define void @unknown_string() "mode"="b" {
  call void @unknown_string_callee()
  ret void
}
