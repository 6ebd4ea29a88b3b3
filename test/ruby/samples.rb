# frozen_string_literal: true

# Values for the files in testdata that take more than a line to make.
module Samples
  KEYS = File.expand_path('../../internal/ruby/lib/testdata/keys', __dir__)
  XML = %(<?xml version="1.0"?><a z="1" y='x &amp; "y"'>\n <b n="1">t &lt; u</b><b n="2"/><!--c--><c><d/></c>\n</a>)
  CLASS_BODY = <<~RUBY
    A = 1
    class_variable_set(:@@v, 2)
    def initialize = @a = [1]
    def pair(first = 0, *rest) = [first, rest]
    alias twin pair
    private def hidden = 3
    protected def guarded = 4
  RUBY

  # A key takes long to read.
  def self.keep(name)
    (@kept ||= {})[name] ||= yield
  end

  def sample
    Class.new { class_eval(CLASS_BODY) }
  end

  def scope_with(one)
    binding
  end

  def break_out(value)
    throw :out, value
  end

  def csv_writer
    CSV.generate { |csv| return csv }
  end

  def logger
    Logger.new(@log = StringIO.new)
  end

  def xml
    REXML::Document.new(XML)
  end

  def pem(name)
    Samples.keep(name) { File.read("#{KEYS}/#{name}.pem").freeze }
  end

  def rsa_key
    Samples.keep(:rsa) { OpenSSL::PKey.read(pem('key')) }
  end

  def ec_key
    Samples.keep(:ec) { OpenSSL::PKey.read(pem('ec')) }
  end

  def certificate
    OpenSSL::X509::Certificate.new(pem('cert'))
  end

  def cipher(name)
    OpenSSL::Cipher.new(name).encrypt.tap do |cipher|
      cipher.key = 'k' * cipher.key_len
      cipher.iv = 'i' * cipher.iv_len
    end
  end

  def child_exited
    pid = spawn('exit 2')
    loop { PTY.check(pid, true) || sleep(0.005) }
  rescue PTY::ChildExited => e
    e
  end

  def name_server
    Resolv::DNS.new(nameserver: ['127.0.0.1'], search: ['example.test'], ndots: 1)
  end

  def in_dns
    Resolv::DNS::Resource::IN
  end

  def record(type)
    name_server.getresource('web.example.test', in_dns.const_get(type))
  end
end
