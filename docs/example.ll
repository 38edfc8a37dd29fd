; struct shape { long x, width; };
;
; static __attribute__((noinline)) void widen(struct shape *s) { s->width += 1; }
;
; long place(struct shape *s) {
;   s->x = 7;
;   widen(s);
;   return s->x;
; }

define internal void @widen(ptr %s) noinline {
  %width = getelementptr inbounds i8, ptr %s, i64 8
  %old = load i64, ptr %width, align 8
  %new = add i64 %old, 1
  store i64 %new, ptr %width, align 8
  ret void
}

define i64 @place(ptr %s) {
  store i64 7, ptr %s, align 8
  call void @widen(ptr %s)
  %x = load i64, ptr %s, align 8
  ret i64 %x
}
