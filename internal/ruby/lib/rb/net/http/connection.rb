# frozen_string_literal: true

module Net
  class OpenTimeout < Timeout::Error; end
  class ReadTimeout < Timeout::Error; end
  class WriteTimeout < Timeout::Error; end

  # How a Net::HTTP reaches its server: perhaps through a proxy, and perhaps with TLS.
  module HTTPConnection
    TLS_SETTINGS = %i[ca_file ca_path cert cert_store extra_chain_cert key max_version min_version ssl_version
                      verify_hostname verify_mode].freeze

    attr_accessor(*TLS_SETTINGS)
    attr_reader :peer_cert

    def proxy?
      !proxy_address.nil?
    end

    %i[proxy_address proxy_port proxy_user proxy_pass].each_with_index do |name, index|
      define_method(name) { proxy[index] }
    end

    private

    def proxy
      return @proxy.to_a unless @proxy == [:ENV]

      uri = URI::HTTP.build(host: address.include?(':') ? "[#{address}]" : address, port: port).find_proxy
      uri ? [uri.hostname, uri.port, uri.user, uri.password] : []
    end

    def authority(default_port = nil)
      host = address.include?(':') ? "[#{address}]" : address
      port.to_i == default_port ? host : "#{host}:#{port}"
    end

    def connect
      socket = open_socket(*first_hop)
      return socket unless use_ssl?

      socket.timeout = open_timeout
      tunnel(socket) if proxy?
      secure(socket)
    rescue IO::TimeoutError
      socket&.close
      raise OpenTimeout, "Failed to open TCP connection to #{address}:#{port} (execution expired)"
    end

    def first_hop
      proxy? ? [proxy_address, proxy_port || 80] : [address, port]
    end

    def open_socket(host, port)
      TCPSocket.new(host, port, connect_timeout: open_timeout)
    rescue SystemCallError, SocketError => e
      raise e, "Failed to open TCP connection to #{host}:#{port} (#{e.message})"
    end

    def tunnel(socket)
      request = HTTPGenericRequest.new('CONNECT', false, false, authority)
      request.proxy_basic_auth(proxy_user, proxy_pass) if proxy_user
      socket.write(request.wire_text('', authority))
      HTTPResponse.read_from(socket, request).value
    end

    def secure(socket)
      context = OpenSSL::SSL::SSLContext.new
      context.set_params(TLS_SETTINGS.to_h { |name| [name, public_send(name)] }.compact)
      secured = OpenSSL::SSL::SSLSocket.new(socket, context)
      secured.hostname = address
      @peer_cert = secured.connect.peer_cert
      secured
    end

    def exchange(request, &block)
      socket = @socket || connect
      @socket = nil
      socket.timeout = read_timeout
      transmit(socket, request)
      HTTPResponse.read_from(socket, request).tap { |response| response.finish(&block) }
    rescue IO::TimeoutError
      raise ReadTimeout, 'Net::ReadTimeout with #<TCPSocket:(closed)>'
    ensure
      socket&.close
    end

    def transmit(socket, request)
      host = authority(use_ssl? ? 443 : 80)
      relayed = proxy? && !use_ssl?
      request.proxy_basic_auth(proxy_user, proxy_pass) if relayed && proxy_user
      socket.write(request.wire_text(relayed ? "http://#{host}" : '', host))
      request.write_body(socket)
    end
  end
end
