# frozen_string_literal: true

module Puppet
  # The client that Puppet.runtime[:http] gives.
  module HTTP
    class HTTPError < Error; end
    class ConnectionError < HTTPError; end
    class TooManyRedirects < HTTPError; end

    # An answer whose status was not the one that was needed.
    class ResponseError < HTTPError
      attr_reader :response

      def initialize(response)
        super(response.reason)
        @response = response
      end
    end

    # An answer of any status.
    class Response
      attr_reader :url

      def initialize(url, answer)
        @url = url
        @answer = answer
      end

      { body: :body, reason: :message, '[]': :[], each_header: :each_header }.each do |name, method|
        define_method(name) { |*arguments, &block| @answer.send(method, *arguments, &block) }
      end

      def code
        @answer.code.to_i
      end

      def success?
        code.between?(200, 299)
      end

      def read_body
        yield body
      end
    end

    # Makes one connection for each request, and trusts the system's authorities.
    class Client
      MOST_REDIRECTS = 10

      %w[get head delete].each do |verb|
        define_method(verb) { |url, **settings, &block| request(verb, url, nil, settings, &block) }
      end

      %w[post put].each do |verb|
        define_method(verb) { |url, body, **settings, &block| request(verb, url, body, settings, &block) }
      end

      private

      def request(verb, url, body, settings)
        __refuse__('an ssl_context of Puppet::HTTP') if settings.dig(:options, :ssl_context)
        url = url.dup.tap { |copy| copy.query = URI.encode_www_form(settings[:params]) } if settings[:params]&.any?
        response = follow(url) { |place| prepare(verb, place, body, settings, place.host == url.host) }
        yield response if block_given?
        response
      end

      def follow(url)
        (0..MOST_REDIRECTS).each do
          response = exchange(url, yield(url))
          return response unless [301, 302, 307].include?(response.code)

          url = URI.join(url.to_s, response['location'])
        end
        raise TooManyRedirects, "Too many HTTP redirections for #{url}"
      end

      # Credentials go only to the host that was asked.
      def prepare(verb, url, body, settings, same_host)
        headers = (settings[:headers] || {}).select { |name, _| same_host || name !~ /\A(authorization|cookie)\z/i }
        login = settings.dig(:options, :basic_auth) if same_host
        Net::HTTP.const_get(verb.capitalize).new(url.request_uri, headers).tap do |made|
          made.body = body if body
          made.basic_auth(login[:user], login[:password]) if login
        end
      end

      def exchange(url, request)
        secure = url.scheme == 'https'
        Response.new(url, Net::HTTP.start(url.hostname, url.port, use_ssl: secure) { |http| http.request(request) })
      rescue SystemCallError, IOError, SocketError, Timeout::Error => e
        raise ConnectionError, "Request to #{url} failed: #{e.message}"
      end
    end
  end
end
