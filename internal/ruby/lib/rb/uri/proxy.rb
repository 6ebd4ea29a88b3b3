# frozen_string_literal: true

module URI
  # The choice of a proxy by the environment.
  class Generic
    # Reports whether no entry of a list, such as "example.test,10.0.0.0/8:443", names a server.
    def self.use_proxy?(host, address, port, exceptions)
      exceptions.scan(/([^:,\s]+)(?::(\d+))?/).none? do |entry, only_port|
        next false if only_port && only_port.to_i != port

        names?(entry, host) || (address && network_has?(entry, address))
      end
    end

    def self.names?(entry, host)
      suffix, name = entry.start_with?('.') ? [entry, host] : [".#{entry}", ".#{host}"]
      name.downcase.end_with?(suffix.downcase)
    end

    def self.network_has?(network, address)
      IPAddr.new(network).include?(address)
    rescue IPAddr::InvalidAddressError
      false
    end
    private_class_method :names?, :network_has?

    def find_proxy
      raise BadURIError, "relative URI: #{self}" if relative?

      proxy = variable("#{scheme}_proxy")
      return if proxy.nil? || proxy.empty?

      __refuse__('choosing a proxy in a CGI program, or for no host') if ENV.key?('REQUEST_METHOD') || !hostname
      URI.parse(proxy) if far?(server_address)
    end

    __takes__('find_proxy')
    singleton_class.__takes__('use_proxy?', String, [String, NilClass], [Integer, NilClass], String)

    private

    def variable(name)
      ENV.fetch(name) { ENV.fetch(name.upcase, nil) }
    end

    def server_address
      IPSocket.getaddress(hostname)
    rescue SocketError
      nil
    end

    def far?(address)
      is_loopback = address == '::1' || address&.start_with?('127.')
      !is_loopback && Generic.use_proxy?(hostname, address, port, variable('no_proxy').to_s)
    end
  end
end
