# @summary A load balancer: its pool is whichever hosts export themselves.
class balancer {
  file { "${::root}/pool":
    ensure  => directory,
    recurse => true,
    purge   => true,
  }

  Balancer::Member <<| |>>
}
