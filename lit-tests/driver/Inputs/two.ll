define i32 @first(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @second(ptr %p) {
  store i32 3, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
