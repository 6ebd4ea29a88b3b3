# frozen_string_literal: true

# Shows a value by what code can see of it. For many classes, inspect only lists the inner workings.
module View
  OPAQUE = %w[Proc Method UnboundMethod Binding Enumerator::Yielder Random ERB CSV Mutex Thread::Mutex Monitor
              MonitorMixin Logger::Formatter OpenSSL::Cipher OpenSSL::PKCS12 OpenSSL::X509::Store Gem::Requirement
              OpenSSL::SSL::SSLContext OpenSSL::SSL::SSLSocket BasicSocket Process::Waiter Resolv Resolv::DNS
              Resolv::Hosts REXML::Formatters::Default URI::RFC2396_Parser Marshal::Dump].freeze
  BY_CLASS = {
    'Array' => ->(list) { list.map { |item| of(item) }.join(', ').then { |items| "[#{items}]" } },
    'Enumerator' => ->(items) { "Enumerator#{of(items.first(12))}" },
    'Time' => ->(time) { (time - Time.now).abs < 3600 ? 'now' : time.inspect },
    'Module' => ->(mod) { mod.name || of([mod.instance_methods(false).sort, mod.constants(false).sort]) },
    'StringIO' => ->(io) { [io.string, io.closed? || io.pos].inspect },
    'StringScanner' => ->(scanner) { [scanner.pos, scanner.matched].inspect },
    'File' => ->(file) { [file.path, file.closed? || file.flush.pos].inspect },
    'Tempfile' => ->(file) { [file.path, file.closed? || file.flush.pos].inspect },
    'IO' => ->(io) { "IO #{io.closed?}" },
    'File::Stat' => ->(stat) { [stat.ftype, stat.mode].inspect },
    'Logger' => ->(logger) { [logger.level, logger.progname].inspect },
    'CSV::Row' => ->(row) { [row.headers, row.fields].inspect },
    'CSV::Table' => ->(table) { of(table.map(&:itself)) },
    'Digest::Base' => :hexdigest.to_proc, 'Digest::Instance' => :hexdigest.to_proc,
    'OpenSSL::HMAC' => :hexdigest.to_proc, 'OpenSSL::BN' => ->(number) { "BN #{number}" },
    'OpenSSL::PKey::PKey' => :public_to_pem.to_proc, 'OpenSSL::X509::Extension' => :oid.to_proc,
    'OpenSSL::X509::Certificate' => :to_pem.to_proc, 'OpenSSL::X509::Request' => :to_pem.to_proc,
    'Addrinfo' => ->(info) { [info.ip_unpack, info.socktype].inspect },
    'Resolv::DNS::Resource' => ->(record) { "a record for #{record.ttl}" },
    'Net::HTTPResponse' => ->(response) { [response.class, response.code, response.body].inspect },
    'Net::HTTPGenericRequest' => ->(request) { [request.path, request.body, request.to_hash].inspect },
    'REXML::Attributes' => ->(all) { all.each_attribute.map(&:to_string).inspect },
    'REXML::Elements' => ->(elements) { of(elements.to_a) },
    'REXML::Child' => ->(node) { "#{node.class} #{node} in #{node.parent&.name.inspect}" }
  }.merge(OPAQUE.to_h { |name| [name, ->(_) { "a #{name.delete_prefix('Thread::')}" }] }).freeze
  PLAIN = :inspect.to_proc

  def self.of(value)
    kind = value.class
    view = (@views ||= {})[kind] ||= kind.ancestors.filter_map { |ancestor| BY_CLASS[ancestor.name] }.first || PLAIN
    view.call(value)
  end
end
