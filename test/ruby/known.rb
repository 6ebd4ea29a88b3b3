# frozen_string_literal: true

# Prints the names that exist in a Ruby that has loaded Puppet; see internal/ruby/known.go.
require 'puppet'
%w[base64 bigdecimal bigdecimal/util cgi csv date delegate digest English erb etc fcntl fileutils find forwardable
   ipaddr json logger open-uri open3 openssl ostruct pathname pp pstore pty resolv securerandom set shellwords
   singleton socket stringio strscan tempfile time timeout tmpdir uri weakref yaml zlib expect net/http rexml/document
   rexml/formatters/transitive].each { |name| require name }

line = ->(key, names) { puts [key, *names.map(&:to_s).uniq.sort].join(' ') }
# The others come with standard libraries that are not loaded here.
line.call('constants', Object.constants + %w[REXML Matrix Abbrev Bundler Continuation Coverage DRb Fiddle IRB Kconv
                                             Mutex_m NKF Observable Prism Readline Reline Rinda TSort])
standard = $LOAD_PATH.grep_v(/vendor_ruby|gems|site_ruby/).flat_map { |dir| Dir["#{dir}/*"] }
line.call('libraries', standard.map { |path| File.basename(path, '.*') } +
  %w[facter hiera hocon puppet rational rexml semantic_puppet deep_merge thread enumerator])

shared = [Kernel, Comparable, Enumerable]
%w[BasicObject Kernel Object Module Class NilClass TrueClass FalseClass Proc Method Comparable Enumerable
   Numeric Integer Float String Symbol Array Hash Range Regexp MatchData Struct Enumerator Set Time Date IPAddr
   Pathname Math Random Singleton Forwardable Exception StandardError RuntimeError ArgumentError TypeError
   NameError NoMethodError KeyError IndexError StopIteration FrozenError ZeroDivisionError RangeError ScriptError
   LoadError NotImplementedError IOError SystemCallError File Dir IO URI URI::Generic Psych JSON Base64 CGI
   Shellwords Digest::Base SecureRandom StringIO Etc UnboundMethod Binding SystemExit File::Constants File::Stat
   FileTest FileUtils Find Open3 PTY Process Process::Status Timeout Tempfile Delegator SimpleDelegator Logger
   Logger::Formatter Mutex Monitor MonitorMixin Benchmark RbConfig Errno SingleForwardable Rational Data Zlib
   BasicSocket IPSocket TCPSocket UDPSocket UNIXSocket Socket Socket::Constants Addrinfo Net Net::HTTP
   Net::HTTPHeader Net::HTTPGenericRequest Net::HTTPResponse Resolv Resolv::IPv4 Resolv::IPv6 Resolv::Hosts
   Resolv::DNS Resolv::DNS::Config Resolv::DNS::Name Resolv::DNS::Resource Resolv::DNS::Resource::IN OpenSSL
   OpenSSL::BN OpenSSL::Cipher OpenSSL::PKey OpenSSL::PKey::PKey OpenSSL::PKey::RSA OpenSSL::PKey::EC OpenSSL::SSL
   OpenSSL::SSL::SSLContext OpenSSL::X509 OpenSSL::X509::Certificate OpenSSL::X509::Name OpenSSL::X509::Extension
   OpenSSL::X509::Request OpenSSL::X509::Store REXML REXML::Node REXML::Child REXML::Parent REXML::Element
   REXML::Document REXML::Elements REXML::Attributes REXML::Attribute REXML::Text REXML::CData REXML::Comment
   REXML::Instruction REXML::XMLDecl REXML::DocType REXML::XPath REXML::Formatters REXML::Formatters::Default
   REXML::Formatters::Pretty REXML::ParseException StringScanner OpenStruct Gem::Version CSV
   URI::HTTP URI::HTTPS URI::RFC2396_Parser].each do |name|
  mod = Object.const_get(name)
  parts = mod.is_a?(Class) ? mod.ancestors - (mod.superclass&.ancestors || []) - shared : [mod]
  line.call("#{name}#", parts.flat_map { |part| part.instance_methods(false) })
  hidden = parts.flat_map { |part| part.private_instance_methods(false) }
  line.call("#{name}-", hidden) if %w[BasicObject Kernel Object Module Class].include?(name)
  line.call("#{name}.", mod.singleton_methods)
  line.call("#{name}::", mod.constants) unless [Object, BasicObject].include?(mod)
end

# pullet's own classes of these names have other superclasses, so each line has all that is inherited.
types = Puppet::Pops::Types
names = %w[Parser::Scope Parser::TemplateWrapper Parser::Resource Parser::Compiler Resource Resource::Catalog
           Pops::Time::Timestamp Pops::Time::Timespan Pops::Types::PAnyType]
names.map { |name| Puppet.const_get(name) }.push(SemanticPuppet::Version, SemanticPuppet::VersionRange).each do |mod|
  line.call("#{mod}#", mod.instance_methods - Object.instance_methods)
end
kinds = types.constants.grep(/\AP[A-Z]\w+Type\z/).sort.map { |name| types.const_get(name) }
kinds.select { |mod| mod < types::PAnyType }.each do |mod|
  line.call("#{mod}#", mod.instance_methods - types::PAnyType.instance_methods)
end
