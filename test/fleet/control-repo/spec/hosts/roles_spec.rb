# frozen_string_literal: true

require 'spec_helper'

shared_examples 'any host' do |role|
  it { is_expected.to compile.with_all_deps }
  it { is_expected.to contain_class("role::#{role}") }
  it { is_expected.to contain_file('/etc/motd').with_owner('root').with_content(/#{role}/) }
end

describe 'web1.example.test' do
  it_behaves_like 'any host', 'web'

  it { is_expected.to contain_class('memcached').with_max_memory(96) }
  it { is_expected.to contain_class('profile::app').that_comes_before('Class[profile::nginx]') }
  it { is_expected.to have_profile__nginx__vhost_resource_count(10) }
  it { is_expected.not_to contain_file('/srv/www/help.example.test') }

  it 'checks each site before nginx loads it' do
    is_expected.to contain_file('/etc/nginx/sites-available/api.example.test.conf')
      .with_content(/8388608/).that_notifies('Exec[check the nginx configuration]')
  end

  it 'offers itself to the load balancers' do
    expect(exported_resources).to contain_haproxy__balancermember('web1.example.test').with_server_names('web1')
  end
end

describe 'lb1.example.test' do
  it_behaves_like 'any host', 'lb'

  it { is_expected.to contain_haproxy__listen('status').with_ipaddress('127.0.0.1') }
end

describe 'cache1.example.test' do
  it_behaves_like 'any host', 'cache'

  it { is_expected.to contain_class('redis').with_bind(['127.0.0.1']) }
end
