# Plain calls and arithmetic.
def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
def pick(a, b, c) = a > b ? c : b
fib(24)
i = 0
i += pick(i, 5, 1) while i < 100_000
