# RUN: opt -S %s | lli | FileCheck %s --match-full-lines
# RUN: opt -S -O2 -verify-each %s | lli | FileCheck %s --match-full-lines
func sort(a[], low, high)
        if low >= high goto done
        pivot = a[high]
        i = low
        j = low
scan:   t = a[j]
        if t >= pivot goto step
        call swap(a, i, j)
        i = i + 1
step:   j = j + 1
        if j < high goto scan
        call swap(a, i, high)
        t = i - 1
        call sort(a, low, t)
        t = i + 1
        param a
        param t
        param high
        call sort, 3
done:
end

func swap(a[], i, j)
        x = a[i]
        y = a[j]
        a[i] = y
        a[j] = x
end

func main()
        array data[5]
fill:   t = i * 7
        t = t % 5
        t = t - 2
        data[i] = t
        i = i + 1
        if i < 5 goto fill
        call sort(data, 0, 4)
show:   t = data[k]
        print t
        k = k + 1
        if k != 5 goto show
end
# CHECK:      -2
# CHECK-NEXT: -1
# CHECK-NEXT: 0
# CHECK-NEXT: 1
# CHECK-NEXT: 2
