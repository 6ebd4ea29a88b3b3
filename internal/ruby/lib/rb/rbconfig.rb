# frozen_string_literal: true

# What code asks in order to tell the platform. There is no Ruby installation for the other keys to describe.
module RbConfig
  CONFIG = Hash.new { |_, key| __refuse__("RbConfig::CONFIG[#{key.inspect}]") }.update(
    'host_os' => 'linux-gnu', 'target_os' => 'linux-gnu', 'host_cpu' => RUBY_PLATFORM[/\A[^-]+/],
    'target_cpu' => RUBY_PLATFORM[/\A[^-]+/], 'arch' => RUBY_PLATFORM, 'ruby_version' => '3.3.0', 'MAJOR' => '3',
    'MINOR' => '3', 'RUBY_PROGRAM_VERSION' => RUBY_VERSION, 'EXEEXT' => '', 'PATH_SEPARATOR' => ':'
  )
end
