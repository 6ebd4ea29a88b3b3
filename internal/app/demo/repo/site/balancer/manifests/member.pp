# @summary One server of the pool.
define balancer::member (String[1] $address) {
  file { "${::root}/pool/${title}.cfg":
    content => "server ${title} ${address} check\n",
  }
}
