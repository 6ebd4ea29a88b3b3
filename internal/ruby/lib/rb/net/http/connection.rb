# frozen_string_literal: true

module Net
  class OpenTimeout < Timeout::Error; end
  class ReadTimeout < Timeout::Error; end
  class WriteTimeout < Timeout::Error; end

  # How a Net::HTTP reaches its server: perhaps through a proxy, and perhaps with TLS.
  module HTTPConnection
    TLS_SETTINGS = %i[ca_file ca_path cert cert_store extra_chain_cert key max_version min_version ssl_version
                      verify_hostname verify_mode].freeze

    REPEATABLE = %w[GET HEAD PUT DELETE OPTIONS TRACE].freeze
    LOST_CONNECTION = [Errno::ECONNRESET, Errno::ECONNABORTED, Errno::EPIPE, Errno::ETIMEDOUT].freeze

    attr_accessor(*TLS_SETTINGS)
    attr_reader :peer_cert

    def proxy?
      !proxy_address.nil?
    end

    %i[proxy_address proxy_port proxy_user proxy_pass].each_with_index do |name, index|
      define_method(name) { proxy[index] }
    end

    private

    def choose_proxy(host, *details)
      proxy_port, user, password, exceptions = details
      return if exceptions && !URI::Generic.use_proxy?(address, address, port, exceptions)

      @proxy = host == :ENV ? [:ENV] : [host, proxy_port || 80, user, password]
    end

    def proxy
      return @proxy.to_a unless @proxy == [:ENV]

      uri = URI::HTTP.build(host: address, port: port).find_proxy
      login = [uri&.user, uri&.password].map { |part| part && URI.decode_www_form_component(part) }
      @proxy = uri ? [uri.hostname, uri.port, *login] : []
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
      socket, response = persist(request) { ask(request) }
      timed { response.finish(&block) }
      response
    ensure
      socket&.close
    end

    # A request that is safe to repeat is sent again if its connection fails before the answer starts.
    def persist(request)
      tries = 0
      begin
        yield
      rescue OpenTimeout
        raise
      rescue IOError, Timeout::Error, OpenSSL::SSL::SSLError, *LOST_CONNECTION
        retry if REPEATABLE.include?(request.method) && (tries += 1) <= max_retries
        raise
      end
    end

    def ask(request)
      socket = @socket || connect
      @socket = nil
      Net.__set_timeout__(socket, read_timeout)
      timed { transmit(socket, request) }
      answer = [socket, timed { HTTPResponse.read_from(socket, request) }]
    ensure
      socket&.close unless answer
    end

    def timed
      yield
    rescue IO::TimeoutError
      raise ReadTimeout, 'Net::ReadTimeout with #<TCPSocket:(closed)>'
    end

    def transmit(socket, request)
      host = authority(use_ssl? ? 443 : 80)
      relayed = proxy? && !use_ssl?
      request.proxy_basic_auth(proxy_user, proxy_pass) if relayed && proxy_user
      request.__send__(:aim_at, port)
      socket.write(request.wire_text(relayed ? "http://#{host}" : '', host))
      request.write_body(socket)
    end
  end
end
