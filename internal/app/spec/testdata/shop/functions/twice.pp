function shop::twice(Integer $n) { $n * 2 }
