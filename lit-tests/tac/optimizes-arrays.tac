# RUN: opt -S -O2 %s | FileCheck %s
array a[4]
array b[4]

# CHECK-LABEL: @forwards_past_other_array_and_print(
# CHECK-NOT:   load
# CHECK:       ret i64 %x
func forwards_past_other_array_and_print(i, x)
  a[i] = x
  b[i] = 0
  print i
  t = a[i]
  return t
end

# CHECK-LABEL: @keeps_load_after_store_to_parameter(
# CHECK:       %t = load
func keeps_load_after_store_to_parameter(i, x, p[])
  a[i] = x
  p[i] = 0
  t = a[i]
  return t
end
